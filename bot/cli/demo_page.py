"""The demo's page: SimCord's Preview, patched where it visibly differs from Discord.

The Preview has no options for these differences, so this module uses its private API. SimCord's version is pinned,
and the browser test fails if an upgrade changes that API.
"""

import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import simcord
from aiohttp import web
from simcord.preview import Preview
from simcord.preview._markdown import _FIELD_POLICIES
from simcord.preview._server import PreviewServer

from bot.cli.errors import SetupError

# Maps a URL path of the Preview to the local file that is appended to its response.
_APPENDED_FILES = {"/app.js": "demo_page.js", "/preview.css": "demo_page.css"}


class _PatchedServer(PreviewServer):
    async def _static(self, request: web.Request) -> web.Response:
        response: web.Response = await super()._static(request)
        if request.path in _APPENDED_FILES:
            appended_text = Path(__file__).with_name(_APPENDED_FILES[request.path]).read_text(encoding="utf-8")
            response.text = f"{response.text}\n{appended_text}"
        if request.path == "/app.js":
            assert isinstance(self.preview, _PatchedPreview)
            response.text = f"{response.text}\naddChannelPicker({json.dumps(list(self.preview.channels))});"
        return response


class _PatchedPreview(Preview):
    channels: Mapping[str, simcord.ChannelHandle]  # by name

    def _prepare_action(self, page: Any, kind: str, body: Mapping[str, Any]) -> Any:
        # The page does not report a cancelled modal, and member autocomplete is disabled while one is open.
        if kind == "browse_candidates" and not body.get("modal_handle"):
            page.modal = None
            page.modal_handle = None
        # The Preview serves one channel. The channel picker sends a viewer action, which reloads the timeline.
        if kind == "viewer" and body.get("channel_name") in self.channels:
            page.channel_id = self.channels[body["channel_name"]].id
        self.channel = next(channel for channel in self.channels.values() if channel.id == page.channel_id)
        return super()._prepare_action(page, kind, body)


@asynccontextmanager
async def serve_demo_page(
    env: simcord.Env,
    channels: Sequence[simcord.ChannelHandle],
    viewers: Sequence[simcord.MemberActor],
    port: int | None,
) -> AsyncIterator[Preview]:
    """Serve `channels` on the loopback `port` (None for any free one). The page opens `channels[0]` as `viewers[0]`."""
    # In an embed's description, Discord renders mentions and subtext.
    _FIELD_POLICIES["embed_description"].update(mentions=True, subtext=True)
    preview = env.preview(channels[0], viewers=viewers, layout="channel")
    preview.__class__ = _PatchedPreview
    assert isinstance(preview, _PatchedPreview)
    preview.channels = {str(channel.name): channel for channel in channels}
    preview._server = _PatchedServer(preview, port or 0)
    async with AsyncExitStack() as exit_stack:
        try:
            await exit_stack.enter_async_context(preview)
        except simcord.SetupError as error:
            if not isinstance(error.__cause__, OSError):
                raise
            raise SetupError(
                f"Port {port} is in use, or not allowed. Choose another, or omit --port to use any free one."
            ) from error
        yield preview
