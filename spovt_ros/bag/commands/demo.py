"""`bag demo`: a drive down a generated street, with the cars' whole surfaces as truth."""

from argparse import Namespace

from spovt_model.data.street import generate_street
from spovt_ros.bag.drive import drive_records
from spovt_ros.bag.inputs import TRUTH
from spovt_ros.bag.progress import progress_bar
from spovt_ros.bag.writing import new_bag

RATE = 10.0  # Hz
TRUE_POINTS = 8192  # of a car


def run(options: Namespace) -> None:
    with new_bag(options.output, options.storage) as write:
        street = generate_street(options.cars, options.seed)
        for index in progress_bar(range(options.scans)):
            time = index / RATE
            clouds = {TRUTH: street.truth(time, TRUE_POINTS), "/points": street.scan(time)}
            for record in drive_records(time, street.pose(time), clouds):
                write(record)
    print(f"Wrote {options.scans:,} scans of {options.cars} cars to {options.output}")
