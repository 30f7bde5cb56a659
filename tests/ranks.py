"""Runs an evaluation in two processes, as `accelerate launch` would."""

import multiprocessing
from contextlib import suppress

import torch

PATIENCE_SECONDS = 300


def in_two_processes(model, evaluate):
    """Both call `evaluate`, each with its own copy of `model` as one rank. It gives what rank 0 gets.

    Afterwards the samples are in the order of their questions, and `model` has the requests of both ranks.
    """
    context = multiprocessing.get_context("fork")
    first_end, second_end = context.Pipe()

    def second():
        torch.set_num_threads(1)  # a forked process must not wait for its parent's threads
        first_end.close()
        join(model, 1, second_end)
        with suppress(EOFError, BrokenPipeError):  # rank 0 has stopped
            evaluate()
            second_end.send(getattr(model, "requests", []))

    process = context.Process(target=second)
    process.start()
    second_end.close()
    join(model, 0, first_end)
    try:
        results = evaluate()
        getattr(model, "requests", []).extend(first_end.recv())
        for samples in results.get("samples", {}).values():
            samples.sort(key=lambda sample: sample["doc_id"])
        return results
    finally:
        first_end.close()
        process.join(PATIENCE_SECONDS)


def join(model, rank, connection):
    def exchange(own):
        if rank == 0:
            other = connection.recv()
            connection.send(own)
            return [own, other]
        connection.send(own)
        return [connection.recv(), own]

    model._rank, model._world_size = rank, 2
    model.all_gather = lambda tensor: torch.tensor(exchange(tensor.item()))
    model.gather_object = lambda gathered, dst=0: exchange(gathered)
