"""Checks both directions of the TCPStore protocol against a real PyTorch, on loopback.

Usage: PYTHON tests/torch/store.py bazel-bin/tools/weft/weft bazel-bin/tests/torch/store_client
It ends with "N passed, N failed".
"""

import concurrent.futures
import datetime
import os
import socket
import subprocess
import sys
import unittest
from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import]
import torch.distributed as dist  # type: ignore[import]

HOST = "127.0.0.1"
# Only turns a hang into a failure.
PATIENCE = datetime.timedelta(seconds=120)
BRIEFLY = datetime.timedelta(milliseconds=20)
WEFT, CLIENT = sys.argv[1:3]


def together(count: int, body: Callable[[int], Any]) -> list[Any]:
    with concurrent.futures.ThreadPoolExecutor(count) as pool:
        return list(pool.map(body, range(count)))


def pytorch_server() -> Any:
    """Left to itself, PyTorch would listen on every address."""
    listener = socket.create_server((HOST, 0))
    port = listener.getsockname()[1]
    return dist.TCPStore(HOST, port, is_master=True, master_listen_fd=listener.detach())


class AgainstItsOwnServer(unittest.TestCase):
    """What PyTorch's client sees. Passing here shows that the cases are right."""

    server: Any

    def setUp(self) -> None:
        self.server = pytorch_server()
        self.port = self.server.port

    def tearDown(self) -> None:
        del self.server

    def connect(self) -> Any:
        return dist.TCPStore(HOST, self.port, timeout=PATIENCE)

    def test_values(self) -> None:
        store, large = self.connect(), os.urandom(8 << 20)
        store.set("large", large)
        store.multi_set(["a", "empty"], ["1", ""])
        store.append("a", "2")
        store.append("new", b"\0")
        self.assertTrue(self.connect().get("large") == large)
        self.assertEqual(store.multi_get(["a", "empty", "new"]), [b"12", b"", b"\0"])
        self.assertEqual(store.add("a", -20), -8)
        self.assertEqual([store.delete_key("a"), store.delete_key("a")], [True, False])
        self.assertEqual([store.check(["new"]), store.check(["new", "a"])], [True, False])
        self.assertEqual(sorted(store.list_keys()), ["empty", "large", "new"])
        before = store.num_keys()
        dist.PrefixStore("p", store).set("k", "v")
        self.assertEqual([store.get("p/k"), store.num_keys()], [b"v", before + 1])

    def test_compare_set(self) -> None:
        store = self.connect()
        self.assertEqual(store.compare_set("k", "old", "new"), b"old")
        self.assertFalse(store.check(["k"]))
        self.assertEqual(store.compare_set("k", "", "first"), b"first")
        self.assertEqual(store.compare_set("k", "other", "second"), b"first")
        self.assertEqual(store.compare_set("k", "first", "second"), b"second")

    def test_waits(self) -> None:
        store = self.connect()
        self.assertRaises(dist.DistStoreError, store.wait, ["late"], BRIEFLY)
        self.assertEqual(store.add("still usable", 1), 1)

        def exchange(rank: int) -> Any:
            own = self.connect()
            own.set(f"from {rank}", str(rank))
            return own.get(f"from {1 - rank}")

        self.assertEqual(together(2, exchange), [b"1", b"0"])

    def test_queues(self) -> None:
        store = self.connect()
        for item in ["a", "b"]:
            store.queue_push("q", item)
        self.assertEqual([store.queue_len("q"), store.check(["q"])], [2, True])
        self.assertEqual([store.queue_pop("q"), store.queue_pop("q", False)], [b"a", b"b"])
        self.assertRaises(dist.QueueEmptyError, store.queue_pop, "q", False)
        pusher = self.connect()
        both = together(2, lambda i: pusher.queue_push("q", "c") if i else store.queue_pop("q"))
        self.assertEqual(both[0], b"c")

    def test_barrier(self) -> None:
        self.assertRaises(dist.DistStoreError, self.connect().barrier, "alone", 2, BRIEFLY)
        together(3, lambda _: self.connect().barrier("all", 3))
        self.assertEqual(self.connect().get("all"), b"3")

    def test_a_refused_add_closes_only_that_connection(self) -> None:
        store = self.connect()
        store.set("text", "words")
        self.assertRaises(dist.DistError, self.connect().add, "text", 1)
        self.assertEqual(store.get("text"), b"words")

    def test_gloo_meets_there(self) -> None:
        def all_reduce(rank: int) -> Any:
            options = dist.ProcessGroupGloo._Options()
            options._devices = [dist.ProcessGroupGloo.create_device(hostname=HOST)]
            tensor = torch.tensor([rank + 1])
            dist.ProcessGroupGloo(self.connect(), rank, 2, options).allreduce([tensor]).wait()
            return tensor.item()

        self.assertEqual(together(2, all_reduce), [3, 3])


class AgainstWeftStore(AgainstItsOwnServer):
    def setUp(self) -> None:
        plain = {name: value for name, value in os.environ.items() if "WEFT_TOKEN" not in name}
        self.server = subprocess.Popen(
            [WEFT, "store", "--host", HOST, "--port", "0"], stdout=subprocess.PIPE, env=plain
        )
        assert self.server.stdout
        with self.server.stdout as output:
            self.port = int(output.readline().rsplit(b":", 1)[1])

    def tearDown(self) -> None:
        self.server.terminate()
        self.assertEqual(self.server.wait(), 0)


class OurClient(unittest.TestCase):
    def test_passes_the_store_suite_and_shares_keys(self) -> None:
        server = pytorch_server()
        server.set("shared/question", "hello")
        environment = {**os.environ, "WEFT_TEST_STORE_PORT": str(server.port)}
        subprocess.run([CLIENT, "--gtest_brief"], env=environment, check=True)
        self.assertEqual(server.get("shared/answer"), b"hello!")


if __name__ == "__main__":
    result = unittest.main(argv=sys.argv[:1], exit=False).result
    failed = len(result.failures) + len(result.errors)
    print(f"{result.testsRun - failed} passed, {failed} failed")
    sys.exit(failed > 0)
