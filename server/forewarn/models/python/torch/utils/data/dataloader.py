"""The batches of a `DataLoader`, inferred from one sample of its dataset."""

from forewarn_model import certainly, create_unbounded_iterator, invalidate, known, unknown
from torch._model.batches import collate_sample
from torch.utils.data._utils.collate import default_collate
from torch.utils.data.dataloader import DataLoader as _DataLoader
from torch.utils.data.dataset import IterableDataset, Subset, TensorDataset


class DataLoader(_DataLoader):
    def __iter__(self):
        dataset = self.dataset
        is_plain = certainly(self.collate_fn is default_collate and self.batch_sampler is not None)
        batch = (
            collate_sample(_get_representative_sample(dataset))
            if is_plain and known(dataset)
            else unknown()
        )
        if not known(batch):
            invalidate(dataset)
        # A loader is assumed to yield at least one batch.
        return create_unbounded_iterator([batch])


def _get_representative_sample(dataset):
    """Return an abstract value that covers every sample of `dataset`."""
    while certainly(type(dataset) is Subset):
        dataset = dataset.dataset
    if certainly(type(dataset) is TensorDataset):
        return dataset[unknown(of=int)]
    if not certainly(
        not isinstance(dataset, IterableDataset) and not hasattr(dataset, "__getitems__")
    ):
        return unknown()
    sample = dataset[unknown(of=int)]
    # Reading the other samples may change the dataset.
    invalidate(dataset)
    return sample
