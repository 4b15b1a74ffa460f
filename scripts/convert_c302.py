"""Make the bundled C. elegans cells from the NeuroML files in the package c302.

pip download --no-deps c302==0.12.1
python scripts/convert_c302.py c302-0.12.1-py3-none-any.whl
"""

import argparse
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from neuromorph_snn.datasets import example_path
from neuromorph_snn.output import write_csv

CLASSES = {"Motor Neuron": "motor", "SensoryNeuron": "sensory", "Interneuron": "interneuron"}
TYPES = {"soma_group": 1, "axon_group": 2, "dendrite_group": 3}
NOTICE = """\
These 274 neurons and their classes were converted to SWC from the NeuroML files of the
Python package c302 {version}, by OpenWorm (https://github.com/openworm/c302). The geometry is
that of the Virtual Worm, by Christian Grove and Paul Sternberg. Units are micrometres, in the
frame of the whole worm. The column 'group' joins mirror pairs and serial homologues by their
names. The package's licence follows.

{licence}"""


def list_members(groups, name):
    """The ids of the segments in a group and in those that it includes."""
    if name not in groups:
        return []
    members = [member.get("segment") for member in groups[name].findall("{*}member")]
    for included in groups[name].findall("{*}include"):
        members += list_members(groups, included.get("segmentGroup"))
    return members


def convert_cell(cell):
    """SWC text with a node at each segment's end, and at its start if that is a new place."""
    groups = {group.get("id"): group for group in cell.findall(".//{*}segmentGroup")}
    types = {key: code for name, code in TYPES.items() for key in list_members(groups, name)}
    lines, ends = [f"# {cell.get('id')}, from OpenWorm's c302: see NOTICE.txt"], {}
    for segment in cell.findall(".//{*}segment"):
        parent = segment.find("{*}parent")
        above, place = (-1, None) if parent is None else ends[parent.get("segment")]
        for point in (segment.find("{*}proximal"), segment.find("{*}distal")):
            xyz = None if point is None else [float(point.get(axis)) for axis in "xyz"]
            if xyz not in (None, place):
                numbers = (f"{round(x, 4):.10g}" for x in [*xyz, float(point.get("diameter")) / 2])
                lines.append(f"{len(lines)} {types[segment.get('id')]} {' '.join(numbers)} {above}")
                above, place = len(lines) - 1, xyz
        ends[segment.get("id")] = above, place
    return "\n".join(lines) + "\n"


def name_group(name, names):
    """The name that a cell shares with its mirror image and its serial or radial homologues."""
    if serial := re.fullmatch(r"(AS|DA|DB|DD|VA|VB|VC|VD)\d+", name):
        return serial[1]
    mirrored = name[-1] in "LR" and {f"{name[:-1]}L", f"{name[:-1]}R"} <= names
    stem = name[:-1] if mirrored else name
    # A fourth letter D or V is a quadrant, as in SMDD and SMDV; in AVD or RIV it is the name.
    return stem[:3] if len(stem) == 4 and stem[3] in "DV" else stem


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--output", type=Path, default=example_path())
    arguments = parser.parse_args()
    folder = arguments.output
    (folder / "swc").mkdir(parents=True, exist_ok=True)
    labels = {}
    with zipfile.ZipFile(arguments.wheel) as wheel:
        for member in wheel.namelist():
            if member.endswith(".dist-info/licenses/LICENSE"):
                version = arguments.wheel.name.split("-")[1]
                notice = NOTICE.format(version=version, licence=wheel.read(member).decode())
                (folder / "NOTICE.txt").write_text(notice)
            if re.fullmatch(r"c302/NeuroML2/\w+\.cell\.nml", member):
                cell = ElementTree.fromstring(wheel.read(member)).find("{*}cell")
                if label := CLASSES.get(cell.findtext("{*}notes").strip()):
                    labels[cell.get("id")] = label
                    (folder / "swc" / f"{cell.get('id')}.swc").write_text(convert_cell(cell))
    rows = [(f"{name}.swc", labels[name], name_group(name, set(labels))) for name in sorted(labels)]
    write_csv(folder / "labels.csv", ["file", "label", "group"], rows)
    print(f"Wrote {len(rows)} cells to {folder}")


if __name__ == "__main__":
    main()
