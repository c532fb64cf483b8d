//! The three helpers of the sequence that divides: they keep its steps clear of denormals and overflow.

use super::lane::Flagged;
use super::real::Real;

/// The power of two by which operands are moved.
fn step<T: Real>() -> i32 {
    if T::FRACTION_BITS == 23 { 64 } else { 128 }
}

/// Scales `value`, which is one of the other two. The flag tells that the quotient has to be scaled back.
pub fn scale<T: Real>(value: T, denominator: T, numerator: T) -> Flagged<T> {
    let only = |which: T, power: i32| Flagged(if value == which { value.scaled(power) } else { value }, true);
    let both = |power: i32| Flagged(value.scaled(power), false);
    let smallest_normal = T::from_bits(1 << T::FRACTION_BITS).wide();
    let has_tiny_reciprocal = denominator.wide().recip().abs() < smallest_normal;
    let has_tiny_quotient = (numerator.wide() / denominator.wide()).abs() < smallest_normal;
    if numerator.magnitude() == 0 || denominator.magnitude() == 0 {
        Flagged(T::invalid(), false)
    } else if numerator.exponent() - denominator.exponent() >= (T::BIAS + 1) / 4 * 3 {
        only(denominator, step::<T>())
    } else if denominator.exponent() == 0 {
        both(step::<T>())
    } else if has_tiny_reciprocal && has_tiny_quotient {
        // AMD's manuals scale up here, which would overflow. Only down gives the quotient that they promise.
        only(denominator, -step::<T>())
    } else if has_tiny_reciprocal {
        both(-step::<T>())
    } else if has_tiny_quotient {
        only(numerator, step::<T>())
    } else if numerator.exponent() <= T::FRACTION_BITS as i32 + 1 {
        both(step::<T>())
    } else {
        Flagged(value, false)
    }
}

/// The last step, which undoes the scaling with a single rounding.
pub fn fused_and_scaled<T: Real>(a: T, b: T, quotient: T, was_scaled: bool) -> T {
    let sum = T::fused(a, b, quotient);
    if !was_scaled {
        return sum;
    }
    if quotient.exponent() > T::BIAS {
        return sum.scaled(step::<T>());
    }
    let result = sum.scaled(-step::<T>());
    // A sum that lands halfway between two denormals goes the way of what its own rounding dropped.
    let moved = result.scaled(step::<T>()).wide() - sum.wide();
    let dropped = a.wide().mul_add(b.wide(), quotient.wide() - sum.wide());
    let is_tie = moved.abs() == T::from_bits(1).wide().scaled(step::<T>() - 1);
    if is_tie && dropped != 0.0 && (dropped > 0.0) != (moved > 0.0) {
        return T::narrow(sum.wide() - moved).scaled(-step::<T>());
    }
    result
}

/// Gives the quotient its sign, and the special cases their values.
pub fn fix_up<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let signed = |magnitude: u64| T::from_bits(magnitude | ((denominator.bits() ^ numerator.bits()) & T::SIGN));
    let (above, below) = (numerator.magnitude(), denominator.magnitude());
    let underflows = numerator.exponent() - denominator.exponent() < -(T::BIAS + T::FRACTION_BITS as i32);
    if numerator.is_not_a_number() {
        numerator.quieted()
    } else if denominator.is_not_a_number() {
        denominator.quieted()
    } else if above == below && (above == 0 || above == T::INFINITE) {
        T::invalid()
    } else if below == 0 || above == T::INFINITE {
        signed(T::INFINITE)
    } else if below == T::INFINITE || above == 0 || underflows {
        signed(0)
    } else {
        // The steps give a NaN where they overflow.
        signed(quotient.magnitude().min(T::INFINITE))
    }
}
