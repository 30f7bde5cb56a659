"""Our requests as lm-eval's models take them, and back."""

from lm_eval.api.instance import Instance
from lm_eval.api.model import hash_args

from tom_tasks.metrics.request import Request, Terms


def as_instance(request: Request) -> Instance:
    kind = "generate_until" if request.is_generative else "loglikelihood"
    asked = dict(request.generation) if request.is_generative else request.continuation
    arguments = (request.prompt, asked, *request.attachments)
    return Instance(kind, request.question, arguments, request.place, (request.terms.name, request.number, 1))


def as_request(instance: Instance, terms: Terms) -> Request:
    prompt, asked, *attachments = instance.args
    generation, continuation = (asked, None) if instance.request_type == "generate_until" else ({}, asked)
    return Request(
        terms,
        prompt,
        generation,
        continuation,
        instance.doc,
        instance.doc_id,
        instance.idx,
        tuple(attachments),
    )


def cache_key(request: Request | Instance) -> str:
    """Under which a --use_cache file holds its response."""
    instance = as_instance(request) if isinstance(request, Request) else request
    return hash_args(instance.request_type, instance.args)
