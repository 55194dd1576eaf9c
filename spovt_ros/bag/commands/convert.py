"""`bag convert`: a SemanticKITTI sequence as a bag."""

from argparse import Namespace

from spovt_ros.bag.drive import drive_records
from spovt_ros.bag.progress import progress_bar
from spovt_ros.bag.semantickitti import read_sequence
from spovt_ros.bag.writing import new_bag


def run(options: Namespace) -> None:
    scans = read_sequence(options.sequence)
    with new_bag(options.output, options.storage) as write:
        for scan in progress_bar(scans):
            for record in drive_records(scan.time, scan.pose, {"/points": scan.read()}):
                write(record)
    print(f"Wrote {len(scans):,} scans to {options.output}")
