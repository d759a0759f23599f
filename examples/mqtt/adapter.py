"""Two MQTT 3.1.1 clients, as an adapter for broker.spl.

    python3 adapter.py PORT [HOST]

The host is 127.0.0.1 unless one is given. Each test has a topic and client names of its own.
"""

import json
import socket
import struct
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

CONNECT, CONNACK, PUBLISH, PUBACK = 1, 2, 3, 4
SUBSCRIBE, SUBACK, UNSUBSCRIBE, UNSUBACK, PINGREQ, PINGRESP, DISCONNECT = range(8, 15)
CLEAN_SESSION, WILL = 0x02, 0x04

Output = tuple[str, list[Any]]


def string(text: str) -> bytes:
    return struct.pack("!H", len(text.encode())) + text.encode()


def packet(kind: int, body: bytes = b"", flags: int = 0) -> bytes:
    """All of ours are shorter than 128 bytes, so the length is one byte."""
    return bytes([kind << 4 | flags, len(body)]) + body


def payload(variant: str) -> bytes:
    return b"" if variant == "Empty" else variant.encode()


class Client:
    def __init__(self, address: tuple[str, int], topic: str) -> None:
        self.topic = topic
        self.socket = socket.create_connection(address, timeout=10)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.is_open = True

    def encode(self, action: str, args: list[Any]) -> bytes:
        topic = string(self.topic)
        match action, args:
            case "Connect", [named, will]:
                header = string("MQTT") + struct.pack("!BBH", 4, CLEAN_SESSION | WILL * will, 60)
                name = string(uuid.uuid4().hex[:23] if named else "")
                return packet(CONNECT, header + name + (topic + string("Gone") if will else b""))
            case "Subscribe", [number, qos]:
                return packet(SUBSCRIBE, struct.pack("!H", number) + topic + bytes([qos]), 2)
            case "Unsubscribe", [number]:
                return packet(UNSUBSCRIBE, struct.pack("!H", number) + topic, 2)
            case "Publish0", [variant, retain]:
                return packet(PUBLISH, topic + payload(variant), retain)
            case "Publish1", [number, variant, retain]:
                return packet(PUBLISH, topic + struct.pack("!H", number) + payload(variant), 2 | retain)
            case "Puback", [number]:
                return packet(PUBACK, struct.pack("!H", number))
            case "Disconnect", []:
                return packet(DISCONNECT)
        raise ValueError(f"there is no packet for {action}{args}")

    def decode(self, first: int, body: bytes) -> Output:
        kind, qos, retain, number = first >> 4, first >> 1 & 3, bool(first & 1), int.from_bytes(body[:2], "big")
        if kind == PUBLISH and body.startswith(string(self.topic)):
            rest = body[2 + number :]
            numbers, text = ([int.from_bytes(rest[:2], "big")], rest[2:]) if qos else ([], rest)
            return f"Publish{qos}", [*numbers, text.decode(errors="replace") or "Empty", retain]
        known: dict[int, Output] = {
            CONNACK: ("Connack", [number]),
            PUBACK: ("Puback", [number]),
            SUBACK: ("Suback", [number, *body[2:]]),
            UNSUBACK: ("Unsuback", [number]),
        }
        return known.get(kind, ("Packet", [first, body.hex()]))

    def read(self) -> tuple[int, bytes] | None:
        """A packet's first byte and its body, or nothing once the broker has closed the connection."""
        with suppress(ConnectionError, IndexError):
            first, length = self.stream.read(1)[0], 0
            for shift in range(0, 28, 7):
                digit = self.stream.read(1)[0]
                length |= (digit & 127) << shift
                if digit < 128:
                    break
            return first, self.stream.read(length)
        return None

    def send(self, data: bytes) -> None:
        with suppress(ConnectionError):
            self.socket.sendall(data)

    def outputs(self, until: int | None) -> Iterator[Output]:
        """Up to a packet of some kind, or to the end of the connection."""
        while received := self.read():
            if received[0] >> 4 != PINGRESP:
                yield self.decode(*received)
            if received[0] >> 4 == until:
                return
        self.close()
        yield "Closed", []

    def catch_up(self) -> Iterator[Output]:
        """A broker answers in order, so what it had for this client comes before its answer to a ping."""
        if self.is_open:
            self.send(packet(PINGREQ))
            yield from self.outputs(PINGRESP)

    def act(self, action: str, args: list[Any]) -> Iterator[Output]:
        if action == "Drop":
            self.socket.shutdown(socket.SHUT_WR)
            yield from (output for output in self.outputs(None) if output[0] != "Closed")
            return
        self.send(self.encode(action, args))
        if action == "Connect":
            yield from self.outputs(CONNACK)
        yield from self.catch_up()

    def close(self) -> None:
        self.is_open = False
        self.stream.close()
        self.socket.close()


class Clients:
    def __init__(self, address: tuple[str, int]) -> None:
        self.address = address
        self.topic = f"splc/{uuid.uuid4().hex}"
        self.gates: dict[str, Client] = {}

    def act(self, gate: str, action: str, args: list[Any]) -> dict[str, Any]:
        if gate not in self.gates or not self.gates[gate].is_open:
            if action != "Connect":
                return {"refused": True}
            self.gates[gate] = Client(self.address, self.topic)
        outputs = [(gate, output) for output in self.gates[gate].act(action, args)]
        outputs += [(other, output) for other in self.gates if other != gate for output in self.gates[other].catch_up()]
        for at, (name, values) in outputs:
            print(json.dumps({"event": name, "args": values, "gate": at}))
        return {"ok": True}

    def leave(self) -> None:
        """Takes back any retained message, and disconnects."""
        for client in self.gates.values():
            if client.is_open:
                client.send(client.encode("Publish0", ["Empty", True]) + packet(DISCONNECT))
                client.close()


def main() -> None:
    address = (sys.argv[2] if len(sys.argv) > 2 else "127.0.0.1", int(sys.argv[1]))
    clients = Clients(address)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            if "reset" in request:
                clients.leave()
                clients = Clients(address)
                answer: dict[str, Any] = {"ok": True}
            else:
                answer = clients.act(request["gate"], request["action"], request["args"])
        except (OSError, ValueError) as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), flush=True)
    clients.leave()


if __name__ == "__main__":
    main()
