"""`spovt train`."""

from spovt_model.training.config import TrainConfig

Options = TrainConfig


def run(options: Options) -> None:
    from spovt_model.training.heap import keep_freed_memory
    from spovt_model.training.loop import MODEL, train

    keep_freed_memory()
    train(options)
    print(f"The best model is {options.out / MODEL}")
