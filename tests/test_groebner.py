from unittest import mock

import flint
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy.polys.orderings import ProductOrder, grevlex

import algebra
from algebra.rings.normal_forms import dense_polynomial
from benchmarks.problems import cyclic, eco, katsura

x, y, z = UNKNOWNS = sympy.symbols("x y z")
exponents = st.tuples(*[st.integers(0, 2)] * 3).filter(lambda monomial: sum(monomial) <= 3)
polynomials = st.dictionaries(exponents, st.integers(-9, 9).filter(bool), min_size=1, max_size=4)
systems = st.lists(polynomials, min_size=1, max_size=3)
ORDERS = {
    "grevlex": ("grevlex", "grevlex"),
    "lex": ("lex", "lex"),
    "blocks": ([["x"], ["y", "z"]], ProductOrder((grevlex, lambda m: m[:1]), (grevlex, lambda m: m[1:]))),
}


def expressions(system):
    return [sympy.Poly(terms, *UNKNOWNS).as_expr() for terms in system]


@pytest.mark.parametrize("order", ORDERS)
@settings(max_examples=30)
@given(systems)
def test_agrees_with_sympy(order, system):
    ours, theirs = ORDERS[order]
    expected = sympy.groebner(expressions(system), *UNKNOWNS, order=theirs, domain=sympy.QQ).exprs
    assert [g.as_expr() for g in algebra.groebner(expressions(system), UNKNOWNS, ours, seed=0)] == expected


@settings(max_examples=30)
@given(systems)
def test_agrees_with_flint(system):
    context = flint.fmpz_mpoly_ctx.get(("x", "y", "z"), "degrevlex")
    basis = flint.fmpz_mpoly_vec([context.from_dict(terms) for terms in system], context).buchberger_naive()
    expected = {sympy.Poly({m: int(c) for m, c in g.terms()}, *UNKNOWNS).monic() for g in basis.autoreduction()}
    assert {g.monic() for g in algebra.groebner(expressions(system), UNKNOWNS, seed=0)} == expected


@settings(max_examples=40)
@given(systems, st.sampled_from([2, 3, 101, 2**31 - 1]), st.sampled_from(["grevlex", "lex"]))
def test_prime_fields_agree_with_sympy(system, prime, order):
    expected = sympy.groebner(expressions(system), *UNKNOWNS, order=order, modulus=prime).polys
    assert algebra.groebner(expressions(system), UNKNOWNS, order, modulus=prime) == [g for g in expected if g]


@settings(max_examples=40)
@given(systems)
def test_sketches_miss_no_row(system):
    expected = sympy.groebner(expressions(system), *UNKNOWNS, order="grevlex", domain=sympy.QQ).exprs
    with mock.patch("algebra.bases.f4._ENTRIES_WORTH_A_SKETCH", 0):
        assert [g.as_expr() for g in algebra.groebner(expressions(system), UNKNOWNS, seed=0)] == expected


@pytest.mark.parametrize("equations", [katsura(6), cyclic(6), eco(8)])
@pytest.mark.parametrize("prime", [2**30 + 3, 2**31 - 1])
def test_large_matrices_give_the_same_basis_with_sketches_as_with_every_row_reduced(monkeypatch, equations, prime):
    sketched = algebra.groebner(equations, modulus=prime)
    monkeypatch.setattr("algebra.bases.f4.SMALLEST_PRIME", 2**31)
    assert algebra.groebner(equations, modulus=prime) == sketched


@given(st.dictionaries(exponents, st.integers(-2, 2)), st.integers(1, 3))
def test_a_polynomial_is_built_as_sympy_builds_it(terms, count):
    terms = {monomial[:count]: sympy.QQ(c) for monomial, c in terms.items()}
    expected = sympy.Poly.from_dict(dict(terms), *UNKNOWNS[:count], domain=sympy.QQ)
    assert dense_polynomial(terms, UNKNOWNS[:count], sympy.QQ) == expected


def test_surds_stay_in_the_coefficients():
    basis = algebra.groebner(["x^2 + y^2 = 4", "y = sqrt(3)*x"], ["x", "y"], "lex")
    assert [g.as_expr() for g in basis] == [x - sympy.sqrt(3) * y / 3, y**2 - 3]


def test_lex_basis_of_a_larger_system_ends_in_its_eliminant():
    assert (
        algebra.groebner(katsura(4), order="lex")[-1].as_expr() == algebra.solve(katsura(4)).eliminant("u4").as_expr()
    )


def test_polynomials_over_a_prime_field_keep_it():
    assert algebra.groebner([sympy.Poly(2 * x + 1, x, modulus=5)]) == [sympy.Poly(x + 3, x, modulus=5)]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"modulus": 15}, "prime"),
        ({"modulus": 2**61 - 1}, "below"),
        ({"order": "best"}, "grevlex"),
        ({"order": [["x"]]}, "once"),
    ],
)
def test_bad_options(keywords, cause):
    with pytest.raises(algebra.InputError, match=cause):
        algebra.groebner(["x*y - 1"], **keywords)
