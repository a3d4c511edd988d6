"""Compares the readers with RDKit, atom by atom and bond by bond.

Usage: against_rdkit.py LIBRARY FILE...

LIBRARY is a shared build of gospa.h. A file is a table with a SMILES column, or a .smi list. RDKit
writes each molecule again in each of the forms below, and both programs read what it wrote.
"""

import csv
import ctypes
import sys
from collections.abc import Iterator
from ctypes import byref, c_char, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

from rdkit import Chem, RDLogger

# By the input's numbering: (element, charge, hydrogens) of each heavy atom, and each bond's weight.
Graph = tuple[dict[int, tuple[int, int, int]], dict[frozenset[int], float]]


def int_struct(names: str) -> type[ctypes.Structure]:
    fields = [(name, c_int) for name in names.split()] + [("reserved", c_uint64 * 2)]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


class Error(ctypes.Structure):
    _fields_ = [
        ("status", c_int),
        ("places", c_size_t * 3),
        ("message", c_char * 256),
        ("reserved", c_uint64 * 4),
    ]


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    library.gospa_molecule_atom.restype = int_struct(
        "element charge hydrogens exact_hydrogens number aromatic ring_size"
    )
    library.gospa_molecule_bond.restype = int_struct("start end type kekule ring_size")
    library.gospa_molecule_counts.restype = int_struct("atoms bonds hydrogens charge aromatic")
    return library


def our_graph(library: ctypes.CDLL, text: str) -> Graph | str:
    """The graph, or why the text is refused. A text of several lines is a molfile."""
    molecule, error, data = c_void_p(), Error(), text.encode()
    results = byref(molecule), byref(error)
    if "\n" in text:
        library.gospa_molecule_from_molfile(None, data, c_size_t(len(data)), *results)
    else:
        library.gospa_molecule_from_smiles(None, data, *results)
    if error.status:
        return str(error.message.decode())
    counts = library.gospa_molecule_counts(molecule)
    atoms = [library.gospa_molecule_atom(molecule, i) for i in range(counts.atoms)]
    bonds = [library.gospa_molecule_bond(molecule, i) for i in range(counts.bonds)]
    library.gospa_molecule_free(molecule)
    weights = {1: 1.0, 2: 2.0, 3: 3.0, 4: 1.5, 9: 1.0, 14: 4.0}
    return (
        {a.number: (a.element, a.charge, a.hydrogens) for a in atoms},
        {frozenset((atoms[b.start].number, atoms[b.end].number)): weights[b.type] for b in bonds},
    )


def rdkit_molecule(text: str) -> Chem.Mol | None:
    if "\n" in text:
        return Chem.MolFromMolBlock(text, removeHs=False)
    options = Chem.SmilesParserParams()
    options.removeHs = False
    return Chem.MolFromSmiles(text, options)


OXIDE = Chem.MolFromSmarts("[#15,#16;+,+2,+3]-[O-;D1;H0]")


def rdkit_graph(molecule: Chem.Mol) -> Graph:
    """With our one rule that RDKit lacks: [S+][O-] becomes S=O, and likewise for P."""
    while match := molecule.GetSubstructMatch(OXIDE):
        molecule = Chem.RWMol(molecule)
        Chem.Kekulize(molecule, clearAromaticFlags=True)
        molecule.GetBondBetweenAtoms(*match).SetBondType(Chem.BondType.DOUBLE)
        for atom, change in zip(map(molecule.GetAtomWithIdx, match), (-1, 1)):
            atom.SetFormalCharge(atom.GetFormalCharge() + change)
        Chem.SanitizeMol(molecule, Chem.SANITIZE_ALL ^ Chem.SANITIZE_CLEANUP)
    atoms, bonds = {}, {}
    for index in range(molecule.GetNumAtoms()):
        atom = molecule.GetAtomWithIdx(index)
        if atom.GetAtomicNum() != 1:
            atoms[index] = (atom.GetAtomicNum(), atom.GetFormalCharge(), atom.GetTotalNumHs(True))
    for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
        ends = frozenset((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()))
        if ends <= atoms.keys():
            bonds[ends] = bond.GetBondTypeAsDouble()
    return atoms, bonds


def forms(molecule: Chem.Mol, turn: int) -> Iterator[str]:
    """Two SMILES, and one of eight molfiles: V2000 or V3000, Kekule or not, hydrogens or not."""
    drawn = Chem.AddHs(molecule) if turn & 1 else Chem.Mol(molecule)
    origin = Chem.Conformer(drawn.GetNumAtoms())
    origin.Set3D(False)
    drawn.AddConformer(origin)
    yield Chem.MolToRandomSmilesVect(drawn, 1, randomSeed=turn + 1)[0]
    yield Chem.MolToSmiles(molecule, kekuleSmiles=True)
    yield Chem.MolToMolBlock(drawn, False, kekulize=bool(turn & 2), forceV3000=bool(turn & 4))


def read_smiles(path: Path) -> list[str]:
    lines = path.read_text().splitlines()
    if path.suffix == ".smi":
        return [line.split()[0] for line in lines]
    return [row.get("smiles") or row["SMILES"] for row in csv.DictReader(lines)]


def compare(library: ctypes.CDLL, path: Path) -> int:
    """Prints each text that RDKit reads and we read otherwise, and returns how many there are."""
    texts = differences = 0
    for turn, smiles in enumerate(read_smiles(path)):
        molecule = Chem.MolFromSmiles(smiles)
        for form, text in enumerate([smiles, *forms(molecule, turn)] if molecule else []):
            if not (theirs := rdkit_molecule(text)):
                continue
            texts += 1
            if (ours := our_graph(library, text)) != rdkit_graph(theirs):
                differences += 1
                cause = ours if isinstance(ours, str) else "another graph"
                print(f"    {smiles}, form {form}, turn {turn % 8}: {cause}")
    print(f"{path.name}: {texts - differences} of {texts} texts give RDKit's graph")
    return differences


if __name__ == "__main__":
    RDLogger.DisableLog("rdApp.*")
    gospa = load(sys.argv[1])
    sys.exit(sum(compare(gospa, Path(name)) for name in sys.argv[2:]) > 0)
