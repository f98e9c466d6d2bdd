from shiftod import centroid_index


def test_the_centroid_index_takes_the_worse_direction():
    assert centroid_index([[0], [10], [20]], [[0], [1], [2], [20]]) == 1
    assert centroid_index([[0], [1], [2]], [[0], [10], [20]]) == 2
