"""A minimal fake Discord server on the loopback interface, for driving a real bot process."""

import asyncio
import itertools
import time
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import msgspec
from aiohttp import web

TOKEN = "loopback.test.token"
APPLICATION_ID = "900000000000000001"
BOT_USER = {"id": APPLICATION_ID, "username": "Warchest", "discriminator": "0", "avatar": None, "bot": True}
GUILD_ID = 200_000_000_000 << 22
MANAGE_SERVER = 1 << 5
MAX_FILE_BYTES = 10 * 1024 * 1024

_DISCORD_EPOCH_MS = 1_420_070_400_000
_OPTION_TYPES = {str: 3, int: 4, bool: 5}
_MESSAGE, _DEFERRED, _DEFERRED_UPDATE, _UPDATE = 4, 5, 6, 7  # initial response types
_EPHEMERAL_FLAG, _LOADING_FLAG = 1 << 6, 1 << 7  # message flags


def build_guild_id(number):
    """Return the ID of guild `number`. Consecutive numbers map to consecutive shards."""
    return GUILD_ID + (number << 22)


def build_user_id(number):
    return 700_000_000_000_000_000 + number


def get_channel_id(guild):
    return guild + 1


def build_thread(*, private=False, locked=False, archived=False):
    """Return a thread payload for a channel option. The thread is not in the bot's cache."""
    timestamp = "2026-01-01T00:00:00+00:00"
    state = {"archived": archived, "locked": locked, "auto_archive_duration": 60, "archive_timestamp": timestamp}
    return {
        "id": str(GUILD_ID + 50),
        "parent_id": str(get_channel_id(GUILD_ID)),
        "type": 12 if private else 11,
        "name": "log",
        "permissions": "0",
        "owner_id": "1",
        "member_count": 1,
        "message_count": 0,
        "thread_metadata": state,
    }


def _build_json_response(data, status=200, **headers):
    return web.Response(
        body=msgspec.json.encode(data), status=status, headers={"Content-Type": "application/json", **headers}
    )


@dataclass(eq=False)
class Exchange:
    """An interaction, and every request that the bot has made about it."""

    payload: dict
    done: asyncio.Future
    sent: float = 0.0
    acknowledged: float | None = None
    finished: float | None = None
    requests: list = field(default_factory=list)
    message: dict | None = None  # the last message that the bot sent or edited, or a modal
    original: dict | None = None  # the initial response's message, or the pressed message after an update
    pressed_message: dict | None = None
    is_updated: bool = False  # the response edited the pressed message
    files: list = field(default_factory=list)
    is_private: bool = False

    def __await__(self):
        async def wait_for_reply():
            async with asyncio.timeout(90):
                return await asyncio.shield(self.done)

        return wait_for_reply().__await__()

    @property
    def text(self):
        return get_message_text(self.message)

    @property
    def footer(self):
        return self.message["embeds"][0]["footer"]["text"]

    @property
    def buttons(self):
        return {
            item["label"]: item["custom_id"] for row in self.message.get("components", ()) for item in row["components"]
        }

    def get_select_values(self, menu):
        """Return the option values of the select menu whose custom ID is `menu`."""
        [field] = [item["component"] for item in self.message["components"] if item["component"]["custom_id"] == menu]
        return [option["value"] for option in field["options"]]


def get_message_text(message):
    """Return the plain text of `message`, omitting content that only repeats the start of its first embed."""
    parts = [embed[part] for embed in message.get("embeds", ()) for part in ("title", "description") if embed.get(part)]
    content = message.get("content") or ""
    if not parts or not parts[0].startswith(content.removesuffix("…")):
        parts.insert(0, content)
    return "\n".join(parts).replace("\\", "").replace("**", "")


def _build_error_response(status, code, message):
    return _build_json_response({"code": code, "message": message}, status)


class FakeDiscord:
    def __init__(self, *, deadline=3.0):
        self.deadline = deadline
        self.commands = []
        self.sockets = {}  # maps each socket to its (shard ID, shard count)
        self.resumes = 0
        self.file_limit = MAX_FILE_BYTES
        self.hours_ahead = 0  # offset from the host's clock
        self.posted = defaultdict(list)  # non-interaction messages, by channel
        self.shown = defaultdict(list)  # current state of every public message, by channel, replies included
        self.callback_fault = None  # an HTTP status to return, "hang", or "lost answer"
        self.webhook_fault = None  # a status for every later request on an interaction's token
        self.channel_faults = {}  # by channel: a (status, code) to return for posts, "hang", or "lost answer"
        self.followup_delay = 0  # seconds between the creation of a follow-up and the response
        self.edit_count = 0  # of messages edited through their channel
        self.rate_window = 5.0  # duration in seconds of the five-post rate limit window
        self.rate_limited = 0  # count of posts rejected with 429
        self.hanging = 0  # count of posts left without a response
        self.holds = {}  # by token: an event that delays the initial response until set
        self.guilds = []  # sent as GUILD_CREATE on connect, for commands that need the cache
        self.uploads = {}
        self.exchanges = {}
        self._id_counter = itertools.count()
        self._missed_payloads = None  # while disconnected, the interactions to replay
        self._resume_allowed = asyncio.Event()
        self._resume_allowed.set()
        self._rate_limit_buckets = {}  # by channel: (reset time, remaining post count)
        self._messages_by_nonce = {}

    async def __aenter__(self):
        app = web.Application(client_max_size=2 * MAX_FILE_BYTES)
        api = "/api/v10"
        app.add_routes([
            web.post(api + "/interactions/{id}/{token}/callback", self._handle_callback),
            web.get("/gateway", self._handle_gateway),
            web.get("/uploads/{name}", self._get_upload),
            web.get(api + "/users/@me", self._get_current_user),
            web.get(api + "/oauth2/applications/@me", self._get_application),
            web.get(api + "/gateway/bot", self._get_gateway_url),
            web.put(api + "/applications/{id}/commands", self._register_commands),
            web.route("*", api + "/webhooks/{id}/{token}{rest:.*}", self._handle_webhook),
            web.post(api + "/channels/{id}/messages", self._handle_channel_post),
            web.patch(api + "/channels/{id}/messages/{message}", self._handle_channel_edit),
        ])  # fmt: skip
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    # Member actions.

    def send_command(
        self, command, *, focused=None, guild=GUILD_ID, user=1, moderator=False, roles=(), to=None, **options
    ):
        """Send `command`, or an autocomplete request for option `focused`. Await the result for the reply."""
        name, *subcommand = command.split()
        option_payloads, resolved = [], {}
        for keyword, value in options.items():
            option = keyword.removesuffix("_")  # `to_` is the option `to`, which is also a parameter here
            type_code = _OPTION_TYPES.get(type(value))
            if isinstance(value, bytes):
                type_code, value, resolved["attachments"] = 11, "1", {"1": self._register_attachment(value)}
            elif option == "opponent":
                type_code, user_payload = 6, _build_user(value)
                value, resolved["users"] = user_payload["id"], {user_payload["id"]: user_payload}
            elif option == "moderator_role":
                type_code, value = 8, str(value)
                resolved["roles"] = {value: {"id": value, "name": "Referee", "permissions": "0", "colors": {}}}
            elif isinstance(value, dict):  # from `build_thread`
                resolved["channels"] = {value["id"]: value}
                type_code, value = 7, value["id"]
            elif option == "log_channel":
                type_code, value = 7, str(value)
                resolved["channels"] = {value: {"id": value, "type": 0, "name": "log", "permissions": "0"}}
            option_payloads.append({"name": option, "type": type_code, "value": value, "focused": option == focused})
        option_payloads = (
            [{"name": subcommand[0], "type": 1, "options": option_payloads}] if subcommand else option_payloads
        )
        data = {"id": "1", "name": name, "type": 1, "options": option_payloads, "resolved": resolved}
        payload = self._build_interaction(4 if focused else 2, data, guild, user, moderator)
        payload["member"]["roles"] = [str(role) for role in roles]
        return self.deliver_interaction(payload, to)

    def press(self, card, label, user=None):
        data = {"custom_id": card.buttons[label], "component_type": 2}
        payload = self._build_follow_up_interaction(card, 3, data)
        if user is not None:
            payload["member"] = payload["member"] | {"user": _build_user(user)}
        return self._deliver_with_message(card.message, payload)

    def submit(self, modal, **answers):
        """Submit `modal` with `answers`: a str per text input, a bool per checkbox, a list per select menu."""
        fields = [{"type": 18, "component": _build_field(name, answer)} for name, answer in answers.items()]
        payload = self._build_follow_up_interaction(
            modal, 5, {"custom_id": modal.message["custom_id"], "components": fields}
        )
        return (
            self._deliver_with_message(modal.pressed_message, payload)
            if modal.pressed_message
            else self.deliver_interaction(payload)
        )

    def delete(self, card):
        card.message["deleted"] = True
        self.shown[int(card.message["channel_id"])].remove(card.message)

    def _deliver_with_message(self, message, payload):
        exchange = self.deliver_interaction(payload | {"message": message})
        exchange.pressed_message = message
        return exchange

    def deliver_interaction(self, payload, to=None):
        """Dispatch `payload`, or redeliver it if already sent. `to` indexes the bots that serve its shard."""
        exchange = self.exchanges.setdefault(
            payload["token"], Exchange(payload, asyncio.get_running_loop().create_future())
        )
        exchange.sent = time.perf_counter()
        if self._missed_payloads is not None:
            self._missed_payloads.append(payload)
            return exchange
        guild = int(payload["guild_id"])
        sockets = [socket for socket, (shard, count) in self.sockets.items() if (guild >> 22) % count == shard]
        assert sockets, f"no connected shard serves guild {guild}"
        for socket in sockets if to is None else [sockets[to]]:
            self._dispatch_event(socket, "INTERACTION_CREATE", payload)
        return exchange

    async def drop_gateway(self):
        for socket in list(self.sockets):
            while not socket.outbox.empty():  # a bot that has not been sent READY has no session to resume
                await asyncio.sleep(0.001)
            await socket.close(code=4000)

    @asynccontextmanager
    async def suspend_gateway(self):
        """Disconnect the gateway during the `with` block. Resuming replays the interactions sent meanwhile."""
        self._missed_payloads = []
        self._resume_allowed.clear()
        await self.drop_gateway()
        yield
        self._resume_allowed.set()

    def _build_interaction(self, type_code, data, guild, user, moderator):
        snowflake = str(
            (int((time.time() + self.hours_ahead * 3600) * 1000) - _DISCORD_EPOCH_MS) << 22
            | next(self._id_counter) % (1 << 22)
        )
        member = {
            "user": _build_user(user),
            "roles": [], "joined_at": "2026-01-01T00:00:00+00:00", "flags": 0,
            "permissions": str(MANAGE_SERVER if moderator else 0),
        }  # fmt: skip
        return {
            "id": snowflake, "token": f"token{snowflake}", "application_id": APPLICATION_ID, "version": 1,
            "type": type_code,
            "data": data, "guild_id": str(guild), "channel": _build_channel(guild), "member": member, "context": 0,
            "locale": "en-GB", "app_permissions": "0", "attachment_size_limit": self.file_limit,
        }  # fmt: skip

    def _build_follow_up_interaction(self, previous_exchange, type_code, data):
        payload = self._build_interaction(type_code, data, int(previous_exchange.payload["guild_id"]), 0, False)
        return payload | {"member": previous_exchange.payload["member"]}

    def _register_attachment(self, data):
        self.uploads[name := str(next(self._id_counter))] = data
        url = f"http://127.0.0.1:{self.port}/uploads/{name}"
        return {"id": "1", "filename": "tables.toml", "size": len(data), "url": url, "proxy_url": url}

    # The gateway.

    def _dispatch_event(self, socket, event, data):
        socket.outbox.put_nowait(msgspec.json.encode({"op": 0, "t": event, "s": next(self._id_counter), "d": data}))

    async def _send_queued_frames(self, socket):
        with suppress(ConnectionError):
            while True:
                await socket.send_frame(await socket.outbox.get(), web.WSMsgType.TEXT)

    async def _handle_gateway(self, request):
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41_250}})
        socket.outbox = asyncio.Queue()
        sender_task = asyncio.create_task(self._send_queued_frames(socket))
        try:
            async for frame in socket:
                match msgspec.json.decode(frame.data):
                    case {"op": 1}:
                        await socket.send_json({"op": 11})
                    case {"op": 2, "d": identity}:
                        self._send_ready(socket, identity.get("shard", (0, 1)))
                    case {"op": 6, "d": {"session_id": session}}:
                        await self._resume_allowed.wait()
                        for payload in self._missed_payloads or ():
                            self._dispatch_event(socket, "INTERACTION_CREATE", payload)
                        self._missed_payloads = None
                        self.resumes += 1
                        self._dispatch_event(socket, "RESUMED", {})
                        self.sockets[socket] = tuple(map(int, session.split("/")))
        finally:
            sender_task.cancel()
            self.sockets.pop(socket, None)
        return socket

    def _send_ready(self, socket, shard):
        ready = {
            "user": BOT_USER,
            "guilds": [],
            "session_id": f"{shard[0]}/{shard[1]}",
            "shard": shard,
            "resume_gateway_url": f"ws://127.0.0.1:{self.port}/gateway",
            "application": {"id": APPLICATION_ID, "flags": 0},
        }
        self._dispatch_event(socket, "READY", ready)
        for guild in self.guilds:
            self._dispatch_event(socket, "GUILD_CREATE", _build_guild(guild))
        self.sockets[socket] = tuple(shard)

    # The HTTP API.

    async def _get_current_user(self, request):
        is_authorized = request.headers.get("Authorization") == f"Bot {TOKEN}"
        return (
            _build_json_response(BOT_USER)
            if is_authorized
            else _build_json_response({"code": 0, "message": "401: Unauthorized"}, 401)
        )

    async def _get_application(self, request):
        application = {
            "id": APPLICATION_ID,
            "name": "Warchest",
            "description": "",
            "icon": None,
            "verify_key": "",
            "flags": 0,
        }
        return _build_json_response(
            application | {"bot_public": False, "bot_require_code_grant": False, "owner": BOT_USER}
        )

    async def _get_gateway_url(self, request):
        limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
        return _build_json_response(
            {"url": f"ws://127.0.0.1:{self.port}/gateway", "shards": 1, "session_start_limit": limit}
        )

    async def _register_commands(self, request):
        self.commands = await request.json()
        return _build_json_response([])

    async def _get_upload(self, request):
        return web.Response(body=self.uploads[request.match_info["name"]])

    async def _handle_callback(self, request):
        exchange = self.exchanges[request.match_info["token"]]
        exchange.requests.append("callback")
        body = await self._read_body(request, exchange)
        if hold := self.holds.get(exchange.payload["token"]):
            await hold.wait()
        if self.callback_fault == "hang":
            await asyncio.sleep(60)
        if isinstance(self.callback_fault, int):
            return _build_error_response(self.callback_fault, 0, "Injected fault")
        if exchange.acknowledged:
            return _build_error_response(400, 40060, "Interaction has already been acknowledged.")
        if time.perf_counter() - exchange.sent > self.deadline:
            return _build_error_response(404, 10062, "Unknown interaction")
        if body["type"] == _UPDATE and exchange.pressed_message.get("deleted"):
            return _build_error_response(404, 10008, "Unknown Message")
        exchange.acknowledged = time.perf_counter()
        self._apply_initial_response(exchange, body["type"], body.get("data") or {})
        if self.callback_fault == "lost answer":
            return _build_error_response(502, 0, "Bad Gateway")
        answer = {"interaction": {"id": exchange.payload["id"], "type": exchange.payload["type"]}}
        if body["type"] in (_MESSAGE, _UPDATE):
            answer["resource"] = {"type": body["type"], "message": exchange.original}
        return _build_json_response(answer)

    def _apply_initial_response(self, exchange, type_code, data):
        channel = int(exchange.payload["channel"]["id"])
        if type_code == _MESSAGE:
            exchange.original = self._create_message(data, channel)
            self._complete_exchange(exchange, exchange.original)
        elif type_code == _DEFERRED:
            exchange.original = self._create_message({"flags": data.get("flags", 0) | _LOADING_FLAG}, channel)
        elif type_code == _DEFERRED_UPDATE:
            exchange.original = exchange.pressed_message
        elif type_code == _UPDATE:
            exchange.original = exchange.pressed_message
            self._edit_original(exchange, data)
        else:  # a modal, or autocomplete choices
            self._complete_exchange(exchange, data)

    def _edit_original(self, exchange, data):
        exchange.original.update({part: data[part] for part in ("content", "embeds", "components") if part in data})
        exchange.original["flags"] &= ~_LOADING_FLAG
        exchange.is_updated = exchange.original is exchange.pressed_message
        self._complete_exchange(exchange, exchange.original)

    async def _handle_webhook(self, request):
        exchange = self.exchanges[request.match_info["token"]]
        exchange.requests.append(request.method)
        if self.webhook_fault:
            return _build_error_response(self.webhook_fault, 0, "Injected fault")
        if not exchange.acknowledged:
            return _build_error_response(404, 10015, "Unknown Webhook")
        original, channel = exchange.original, int(exchange.payload["channel"]["id"])
        is_missing = not original or original.get("deleted")
        # While the deferred response is loading, a follow-up edits it instead of creating a message.
        if request.method == "POST" and (is_missing or not original["flags"] & _LOADING_FLAG):
            self._complete_exchange(exchange, self._create_message(await self._read_body(request, exchange), channel))
            await asyncio.sleep(self.followup_delay)
            return _build_json_response(exchange.message)
        if is_missing:
            return _build_error_response(404, 10008, "Unknown Message")
        if request.method == "DELETE":
            original["deleted"] = True
            if not original["flags"] & _EPHEMERAL_FLAG:
                self.shown[channel].remove(original)
            return web.Response(status=204)
        if request.method != "GET":
            self._edit_original(exchange, await self._read_body(request, exchange))
        return _build_json_response(original)

    async def _handle_channel_post(self, request):
        channel, data = int(request.match_info["id"]), await request.json()
        fault = self.channel_faults.get(channel)
        if fault == "hang":
            self.hanging += 1
            await asyncio.sleep(600)
        if isinstance(fault, tuple):
            return _build_error_response(*fault, "Injected fault")

        now = time.perf_counter()
        reset_time, remaining = self._rate_limit_buckets.get(channel, (0, 0))
        if now >= reset_time:
            reset_time, remaining = now + self.rate_window, 5
        self._rate_limit_buckets[channel] = reset_time, max(remaining - 1, 0)
        limit = {
            "Limit": 5,
            "Remaining": max(remaining - 1, 0),
            "Reset-After": f"{reset_time - now:.3f}",
            "Bucket": "posts",
        }
        headers = {f"X-RateLimit-{name}": str(value) for name, value in limit.items()}
        if not remaining:
            self.rate_limited += 1
            return _build_json_response(
                {"retry_after": reset_time - now, "global": False}, 429, Via="1.1 google", **headers
            )

        nonce = data["nonce"] if data.get("enforce_nonce") else object()
        if nonce not in self._messages_by_nonce:
            self.posted[channel].append(data)
            self._messages_by_nonce[nonce] = self._create_message(data, channel)
        if fault == "lost answer":
            del self.channel_faults[channel]
            return _build_error_response(503, 0, "Service Unavailable")
        return _build_json_response(self._messages_by_nonce[nonce], **headers)

    async def _handle_channel_edit(self, request):
        channel, data = int(request.match_info["id"]), await request.json()
        self.edit_count += 1
        for message in reversed(self.shown[channel]):
            if message["id"] == request.match_info["message"]:
                message.update({part: data[part] for part in ("content", "embeds", "components") if part in data})
                return _build_json_response(message)
        return _build_error_response(404, 10008, "Unknown Message")

    def exhaust_rate_limit(self, channel):
        self._rate_limit_buckets[channel] = time.perf_counter() + self.rate_window, 0

    async def _read_body(self, request, exchange):
        if request.content_type == "application/json":
            return msgspec.json.decode(await request.read())
        parts = await request.post()
        files = [part.file.read() for name, part in parts.items() if name != "payload_json"]
        if any(len(file) > self.file_limit for file in files):
            raise web.HTTPRequestEntityTooLarge(self.file_limit, max(map(len, files)))
        exchange.files += files
        return msgspec.json.decode(parts["payload_json"])

    def _complete_exchange(self, exchange, message):
        exchange.message = message
        exchange.is_private = bool(message.get("flags", 0) & _EPHEMERAL_FLAG)
        if not exchange.done.done():
            exchange.finished = time.perf_counter()
            exchange.done.set_result(exchange)

    def _create_message(self, data, channel):
        message = {
            "id": str(next(self._id_counter)), "channel_id": str(channel), "author": BOT_USER, "type": 0,
            "timestamp": "2026-01-01T00:00:00+00:00", "edited_timestamp": None, "tts": False, "pinned": False,
            "mention_everyone": False, "mentions": [], "mention_roles": [], "attachments": [],
            "content": data.get("content") or "", "embeds": data.get("embeds") or [],
            "components": data.get("components") or [], "flags": data.get("flags", 0),
        }  # fmt: skip
        if not message["flags"] & _EPHEMERAL_FLAG:
            self.shown[channel].append(message)
        return message


def _build_field(name, answer):
    if isinstance(answer, list):
        return {"type": 3, "custom_id": name, "values": answer}
    return {"type": 23 if isinstance(answer, bool) else 4, "custom_id": name, "value": answer}


def _build_user(user):
    return {"id": str(build_user_id(user)), "username": f"Player {user}", "discriminator": "0", "avatar": None}


def _build_channel(guild, offset=0):
    return {
        "id": str(get_channel_id(guild) + offset),
        "type": 0,
        "name": "campaign",
        "position": 0,
        "permission_overwrites": [],
    }


def _build_guild(guild):
    """Return a guild payload with 20 channels and 10 roles, all with the Administrator permission."""
    roles = [{"id": str(guild + 100 * n), "name": f"Role {n}", "permissions": "8", "colors": {}} for n in range(10)]
    members = [{"user": BOT_USER, "roles": [], "flags": 0}]
    return {
        "id": str(guild),
        "name": "Club",
        "roles": roles,
        "members": members,
        "channels": [_build_channel(guild, n) for n in range(20)],
    }
