FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /opt/warchest
COPY . .
RUN uv sync --locked --no-dev --no-editable --extra postgres

FROM python:3.15-slim
COPY --from=build /opt/warchest/.venv /opt/warchest/.venv
COPY deploy/docker-entrypoint.sh /opt/warchest/
RUN useradd --system --create-home warchest && install -d -o warchest -m 700 /data
USER warchest
WORKDIR /data
VOLUME /data
ENV PATH=/opt/warchest/.venv/bin:$PATH XDG_DATA_HOME=/data
ENTRYPOINT ["sh", "/opt/warchest/docker-entrypoint.sh"]
