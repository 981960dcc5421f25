"""A model that follows a script, served on loopback in the protocols of Anthropic, OpenAI and Google."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

LAST_WORDS = "That was the whole script."
GIVEN, MADE = 100, 10  # the tokens of each call


class Call(NamedTuple):
    tool: str
    arguments: dict | str
    namespace: str = ""


class Model(ThreadingHTTPServer):
    """It makes the next call of `script` for as many results as the conversation has."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.results = []
        self.request = None  # the last one of the conversation
        self.calls = 0
        self.status = 200
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, request, results):
        self.calls += 1
        if not request.get("tools"):  # a host's own question, as for a title
            return None
        self.request, self.results = request, [json.dumps(result) for result in results]
        return self.script[len(results)] if len(results) < len(self.script) else None

    def handle_error(self, request, client_address):
        """A host that is ended drops its connections."""


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        """The hosts have this server as their proxy too, so nothing of theirs leaves the machine."""
        self._send(403, "{}")

    def do_GET(self):
        self._send(404, "{}")

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        speak = {"messages": _anthropic, "responses": _openai, "streamGenerateContent": _google}
        protocol = speak.get(path.replace(":", "/").rpartition("/")[2])
        if not protocol:
            self._send(404, "{}")
        elif self.server.status != 200:
            self._refuse(self.server.status)
        else:
            events = protocol(self.server, request)
            named = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
            body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, events, strict=True))
            self._send(200, body, "text/event-stream")

    def _refuse(self, status):
        error = {"type": "invalid_request_error", "status": "INVALID_ARGUMENT", "message": "No."}
        if status == 429:
            error = {"type": "rate_limit_error", "status": "RESOURCE_EXHAUSTED", "message": "Not now."}
        self._send(status, json.dumps({"type": "error", "error": error | {"code": status}}))

    def _send(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _anthropic(model, request):
    blocks = (block for message in request["messages"] for block in message["content"] if isinstance(block, dict))
    call = model.next_call(request, [block["content"] for block in blocks if block["type"] == "tool_result"])
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{model.calls}", "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    message = {"id": f"msg_{model.calls}", "type": "message", "role": "assistant", "model": request["model"]}
    end = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": {"input_tokens": GIVEN}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": MADE}},
        {"type": "message_stop"},
    ]


def _openai(model, request):
    results = [item["output"] for item in request["input"] if item.get("type", "").endswith("call_output")]
    call = model.next_call(request, results)
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
    if call:
        item = {"call_id": f"call_{model.calls}", "name": call.tool}
        if call.namespace:
            item["namespace"] = call.namespace
        if isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "input": call.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.arguments)}
    response = {"id": f"resp_{model.calls}"}
    usage = {"input_tokens": GIVEN, "output_tokens": MADE, "total_tokens": GIVEN + MADE}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _google(model, request):
    parts = (part for content in request["contents"] for part in content["parts"])
    call = model.next_call(request, [part["functionResponse"] for part in parts if "functionResponse" in part])
    part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": LAST_WORDS}
    usage = {"promptTokenCount": GIVEN, "candidatesTokenCount": MADE, "totalTokenCount": GIVEN + MADE}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]
