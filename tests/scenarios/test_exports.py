import pytest

from scenarios import routes, tetris


@pytest.mark.parametrize("package", [routes, tetris])
def test_each_exported_name_is_found_and_no_other(package):
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__
    with pytest.raises(AttributeError, match=f"'{package.__name__}' has no attribute 'missing'"):
        _ = package.missing
