"""A PyTorch DataLoader whose workers each parse a shard, so that every record is seen once."""

from pathlib import Path

from torch.utils.data import DataLoader, IterableDataset, get_worker_info

import tflite_parse as tp


class Examples(IterableDataset):
    def __init__(self, paths, features, batch_size):
        self.paths, self.batch_size = paths, batch_size
        self.parser = tp.Parser(features, num_threads=1)  # the workers are the parallelism

    def __iter__(self):
        worker = get_worker_info()
        shard = (worker.id, worker.num_workers) if worker else None
        return tp.read_batches(self.paths, self.parser, self.batch_size, shard=shard)


if __name__ == "__main__":
    trips = Path(__file__).with_name("trips.tfrecord")
    dataset = Examples(trips, {"miles": tp.FixedLenFeature([], "float32")}, batch_size=2)
    for batch in DataLoader(dataset, batch_size=None, num_workers=2):
        print(batch["miles"])
