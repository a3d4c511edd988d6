"""Calls a shared build of gospa.h through ctypes.

    cc -O2 -shared -fPIC -DGOSPA_IMPLEMENTATION -x c gospa.h -o libgospa.so -lm
    python3 examples/python/distance.py ./libgospa.so CCO CCN
"""

import ctypes as c
import sys


class Error(c.Structure):
    _fields_ = [("status", c.c_int), ("item", c.c_size_t), ("line", c.c_size_t),
                ("column", c.c_size_t), ("message", c.c_char * 256), ("reserved", c.c_uint64 * 4)]


class Graph(c.Structure):
    _fields_ = [("node_count", c.c_int), ("directed", c.c_int), ("edge_count", c.c_int),
                ("edges", c.c_void_p), ("weights", c.c_void_p), ("adjacency", c.c_void_p),
                ("labels", c.c_void_p), ("attributes", c.c_void_p), ("attribute_count", c.c_int),
                ("reserved", c.c_uint64 * 4)]


class Interval(c.Structure):
    _fields_ = [("distance", c.c_double), ("lower", c.c_double), ("upper", c.c_double),
                ("reserved", c.c_uint64 * 2)]


def check(status: int, error: Error) -> None:
    if status > 1:  # 1 is GOSPA_UNFINISHED: the bounds hold, but are wider than was asked for
        raise ValueError(error.message.decode(errors="replace"))


def distance(gospa: c.CDLL, a: str, b: str) -> Interval:
    """None stands for the default context and the default metric."""
    molecules, error, interval = [c.c_void_p(), c.c_void_p()], Error(), Interval()
    gospa.gospa_molecule_graph.restype = Graph
    try:
        for smiles, molecule in zip((a, b), molecules):
            check(gospa.gospa_molecule_from_smiles(None, smiles.encode(), c.byref(molecule),
                                                   c.byref(error)), error)
        x, y = (gospa.gospa_molecule_graph(molecule) for molecule in molecules)
        check(gospa.gospa_distance(None, c.byref(x), c.byref(y), None, c.byref(interval),
                                   c.byref(error)), error)
        return interval
    finally:
        for molecule in molecules:
            gospa.gospa_molecule_free(molecule)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    result = distance(c.CDLL(sys.argv[1]), sys.argv[2], sys.argv[3])
    print(f"{result.distance:.2f}, between {result.lower:.6f} and {result.upper:.6f}")
