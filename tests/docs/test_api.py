"""Every public function and class has a docstring with an example, and typed parameters."""

import annotationlib
import inspect
import re

import pytest

import networks
import networks.concepts
import pacbounds as pb

PUBLIC_OBJECTS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (pb, pb.classes, pb.testing, networks, networks.concepts)
    for name in module.__all__
    if callable(getattr(module, name))
}


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_public_object_is_documented_and_typed(name):
    target = PUBLIC_OBJECTS[name]
    assert re.search(r"Examples\n\s*-+\n.*>>> ", target.__doc__, re.S)
    if inspect.isfunction(target):
        annotations = annotationlib.get_annotations(
            inspect.unwrap(target), format=annotationlib.Format.STRING
        )
        assert (
            inspect.signature(target, annotation_format=annotationlib.Format.STRING).parameters.keys()
            <= annotations.keys()
        )
        assert "Any" not in annotations.values()
