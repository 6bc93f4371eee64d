from fractions import Fraction

import flint
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import algebra
from algebra.modular.lifting import lift


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 3000)), min_size=1, max_size=4),
    st.integers(1, 12),
    st.sampled_from([0, 10**5, 10**9]),
    st.randoms(use_true_random=False),
)
def test_planted_fractions_come_back_even_if_they_depend_on_each_other(lengths, count, work, random):
    basis = [Fraction(3 ** (top // 2) + 1, 7 ** (bottom // 3) + 3) for top, bottom in lengths]
    planted = [sum(random.randint(-3, 3) * value for value in basis) + Fraction(k, 3) for k in range(count)]

    def image(block):
        primes = block.primes[0].astype(int).tolist()
        return np.array([[x.numerator * pow(x.denominator, -1, p) % p for p in primes] for x in planted])

    ((numerators, denominator),) = lift(image, [count], flint.fmpz_poly([0, 1]), work, algebra.Job(0, workers=1))
    assert [Fraction(int(numerator), int(denominator)) for numerator in numerators] == planted
