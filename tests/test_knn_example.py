import doctest

import afr
from afr.classifiers import knn


def test_the_classifiers_example_runs():
    failed, tried = doctest.testmod(knn, extraglobs={"afr": afr})
    assert tried and not failed
