"""Files of records: paths, compression, formats and safe writing."""
