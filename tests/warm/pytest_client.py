"""`pytest_client.py SOCKET pytest ARGS...` has `pytest_server.py` run pytest with this process's surroundings."""

import _socket  # `socket` would double the time that this takes
import marshal
import os
import sys

_, address, _, *args = sys.argv
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server = _socket.socket(_socket.AF_UNIX)
server.connect(address)
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps((os.getcwd(), dict(os.environ), args)))
code = server.recv(1)
if not code:  # pytest crashed, which the shell must see
    os.kill(os.getpid(), 9)
sys.exit(code[0])
