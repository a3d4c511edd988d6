"""Prints expected.csv: the baseline kernels from their definitions, and Tanimoto from RDKit.

python expected.py molecules.smi >expected.csv
"""
import random
import sys
from collections import Counter
from itertools import combinations
from typing import Any, Callable

from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

Features = Counter[Any]


def dot(x: Features, y: Features) -> float:
    return sum(count * y[key] for key, count in x.items())


def tanimoto(x: Features, y: Features) -> float:
    return (x & y).total() / (x | y).total()


def elements(molecule: Chem.Mol) -> list[int]:
    return [atom.GetAtomicNum() for atom in molecule.GetAtoms()]


def neighbours(molecule: Chem.Mol) -> list[list[int]]:
    return [[other.GetIdx() for other in atom.GetNeighbors()] for atom in molecule.GetAtoms()]


def environments(molecule: Chem.Mol) -> Features:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=3)
    return Counter(generator.GetSparseCountFingerprint(molecule).GetNonzeroElements().keys())


def subtrees(molecule: Chem.Mol) -> Features:
    trees: list[Any] = elements(molecule)
    found = Counter(trees)
    for _ in range(5):
        trees = [(tree, tuple(sorted(trees[i] for i in around)))
                 for tree, around in zip(trees, neighbours(molecule))]
        found.update(trees)
    return found


def paths(molecule: Chem.Mol) -> Features:
    hops, labels = Chem.GetDistanceMatrix(molecule), elements(molecule)
    return Counter((frozenset((labels[i], labels[j])), hops[i, j])
                   for i, j in combinations(range(len(labels)), 2) if hops[i, j] < len(labels))


def hashes(molecule: Chem.Mol, rounds: int) -> Features:
    keys = [random.Random(label).getrandbits(64) for label in elements(molecule)]
    for _ in range(rounds):
        turned = [(key << 1 | key >> 63) % 2**64 for key in keys]
        for node, around in enumerate(neighbours(molecule)):
            for other in around:
                turned[node] ^= keys[other]
        keys = turned
    return Counter(keys)


def subsequences(text: str) -> Features:
    found: Any = Counter()
    for size in range(1, 6):
        for places in combinations(range(len(text)), size):
            skipped = places[-1] - places[0] + 1 - size
            found["".join(text[i] for i in places)] += 0.5**size * 0.9**skipped
    return found


def cosine(x: Features, y: Features) -> float:
    return dot(x, y) / (dot(x, x) * dot(y, y)) ** 0.5


def main() -> None:
    with open(sys.argv[1]) as file:
        texts = [line.split()[0] for line in file]
    molecules = [Chem.MolFromSmiles(text) for text in texts]
    kernels: dict[str, tuple[list[Any], Callable[[Any, Any], float]]] = {
        "tanimoto-unfolded": ([environments(m) for m in molecules], tanimoto),
        "wl": ([subtrees(m) for m in molecules], dot),
        "shortest-path": ([paths(m) for m in molecules], dot),
        "neighbourhood-hash": ([[hashes(m, rounds) for rounds in (1, 2, 3)] for m in molecules],
                               lambda x, y: sum(map(tanimoto, x, y)) / 3),
        "vertex-histogram": ([Counter(elements(m)) for m in molecules], dot),
        "edge-histogram": ([Counter(bond.GetBondTypeAsDouble() for bond in m.GetBonds())
                            for m in molecules], dot),
        "subsequence": ([subsequences(text) for text in texts], cosine),
    }
    for name, (features, kernel) in kernels.items():
        for x in features:
            print(name, *(f"{kernel(x, y):.8g}" for y in features), sep=",")


main()
