"""A shuffled epoch in PyTorch, with equal steps on every rank, that resumes where it stopped."""

import itertools
from pathlib import Path

from torch.utils.data import DataLoader, DistributedSampler, Sampler

import tflite_parse as tp


class From(Sampler):
    """Passes over the first records of another sampler without reading them."""

    def __init__(self, sampler, start):
        self.sampler, self.start = sampler, start

    def __iter__(self):
        return itertools.islice(self.sampler, self.start, None)

    def __len__(self):
        return max(len(self.sampler) - self.start, 0)


def make_loader(source, parser, batch_size, rank=0, ranks=1, epoch=0, step=0, **options):
    """`epoch`, and the number of steps taken in it, are all that a checkpoint needs to hold."""
    sampler = DistributedSampler(source, num_replicas=ranks, rank=rank, shuffle=True, seed=0)
    sampler.set_epoch(epoch)
    remaining = From(sampler, step * batch_size)
    return DataLoader(source, batch_size, sampler=remaining, collate_fn=parser, **options)


if __name__ == "__main__":
    source = tp.RecordSource(Path(__file__).with_name("trips.tfrecord"))
    # The workers are the parallelism.
    parser = tp.Parser({"miles": tp.FixedLenFeature([], "float32")}, num_threads=1)
    print("first step:", next(iter(make_loader(source, parser, 2))))
    for batch in make_loader(source, parser, 2, step=1, num_workers=2):
        print("after resuming:", batch)  # NumPy arrays, which torch.from_numpy shares
