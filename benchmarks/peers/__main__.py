import json
import sys
from importlib import import_module

program, orders = sys.argv[1:]
import_module(f"benchmarks.peers.{program}").main(**json.loads(orders))
