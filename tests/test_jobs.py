import numpy as np
import pytest

from kinelex._utils.parallel import using_jobs, workers
from kinelex.errors import SettingError


def test_the_number_of_jobs_may_come_from_an_array():
    with using_jobs(np.int64(2)):
        assert workers() == 2


def test_a_number_of_jobs_that_is_text_is_shown_as_text():
    with pytest.raises(SettingError, match="not '2'"), using_jobs("2"):
        pass
