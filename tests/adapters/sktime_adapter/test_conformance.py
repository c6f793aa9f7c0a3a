from sktime.utils.estimator_checks import check_estimator, parametrize_with_checks

from priorcast_sktime import PriorcastForecaster


def test_the_suite_covers_every_backend(backend):
    assert backend in [params["model"] for params in PriorcastForecaster.get_test_params()]


@parametrize_with_checks(PriorcastForecaster)
def test_sktimes_own_checks_pass(obj, test_name):
    results = check_estimator(obj, tests_to_run=test_name, raise_exceptions=True, verbose=False)
    assert set(results.values()) == {"PASSED"}
