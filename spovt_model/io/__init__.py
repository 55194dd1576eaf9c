"""Cloud files in and out. A format's library is imported when a file of it is met."""

from spovt_model.io.cloud import Cloud
from spovt_model.io.reading import CLOUD_SUFFIXES, files_in, read_cloud
from spovt_model.io.writing import write_cloud

__all__ = ["CLOUD_SUFFIXES", "Cloud", "files_in", "read_cloud", "write_cloud"]
