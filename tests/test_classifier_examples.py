import doctest

import pytest

import afr
from afr.classifiers import knn, mlp


@pytest.mark.parametrize("module", [knn, mlp])
def test_the_classifiers_examples_run(module):
    failed, tried = doctest.testmod(module, extraglobs={"afr": afr})
    assert tried and not failed
