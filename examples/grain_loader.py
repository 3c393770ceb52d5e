"""A shuffled epoch in Grain, with equal steps on every rank, that resumes where it stopped."""

from pathlib import Path

import grain

import tflite_parse as tp


def make_dataset(source, parser, batch_size, rank=0, ranks=1, epoch=0):
    shuffled = grain.MapDataset.source(source).shuffle(seed=epoch)
    # Up to `ranks - 1` records sit this epoch out, so that every rank has as many.
    own = shuffled[rank : len(source) - len(source) % ranks : ranks]
    # Each element that is fetched ahead is a whole batch.
    ahead = grain.ReadOptions(num_threads=2, prefetch_buffer_size=4)
    return own.batch(batch_size, batch_fn=parser).to_iter_dataset(ahead)


if __name__ == "__main__":
    source = tp.RecordSource(Path(__file__).with_name("trips.tfrecord"))
    parser = tp.Parser({"miles": tp.FixedLenFeature([], "float32")}, num_threads=1)
    batches = iter(make_dataset(source, parser, 2))
    print("first step:", next(batches))
    checkpoint = batches.get_state()

    batches = iter(make_dataset(source, parser, 2))
    batches.set_state(checkpoint)
    for batch in batches:
        print("after resuming:", batch)
