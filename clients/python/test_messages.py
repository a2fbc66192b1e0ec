"""Holds messages.py to the examples that all clients share."""

import json
import unittest
from pathlib import Path

from messages import decode, encode

EXAMPLES = Path(__file__).parents[2] / "protocol" / "examples.json"


class Examples(unittest.TestCase):
    def test_each_example(self) -> None:
        for example in json.loads(EXAMPLES.read_text(encoding="utf-8")):
            data = bytes.fromhex(example["bytes"].replace("|", ""))
            with self.subTest(example["bytes"]):
                if example["from"] == "host":
                    self.assertEqual(decode(data), example["message"])
                else:
                    self.assertEqual(encode(example["message"]).hex(), data.hex())


if __name__ == "__main__":
    unittest.main()
