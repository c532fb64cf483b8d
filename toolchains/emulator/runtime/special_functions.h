// The mathematical functions that the C library lacks.

namespace kw_emulator {
namespace {

// The x in [0, 28] where a monotonic function first passes a test. Doubles of one sign are ordered as their bits are.
template <class Test>
double bisect(Test has_passed) {
  const auto as_double = [](long long bits) { return __builtin_bit_cast(double, bits); };
  long long low = 0, high = __builtin_bit_cast(long long, 28.0);
  while (low < high) {
    const long long middle = low + (high - low) / 2;
    has_passed(as_double(middle)) ? high = middle : low = middle + 1;
  }
  return as_double(low);
}

}  // namespace

double inverse_erfc(double y);

double sin_pi(double x) {
  const double turn = remainder(x, 2), folded = fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn;
  return folded == 0 ? copysign(0, x) : sinl(M_PIl * folded);
}

double cos_pi(double x) { return sinl(M_PIl * (0.5l - fabs(remainder(x, 2)))); }

double inverse_erf(double y) {
  if (!(fabs(y) < 0.5)) return copysign(inverse_erfc(1 - fabs(y)), y);
  return copysign(bisect([y](double x) { return erfl(x) >= fabs(y); }), y);
}

double inverse_erfc(double y) {
  if (!(y > 0 && y <= 2)) return y == 0 ? INFINITY : NAN;
  if (y > 1.5) return -inverse_erfc(2 - y);
  return y > 0.5 ? inverse_erf(1 - y) : bisect([y](double x) { return erfcl(x) <= y; });
}

// By its series, whose terms have one sign. Past the limit the result is too large for a double.
double modified_bessel(int order, double x) {
  const long double half = (fabs(x) > 720 ? copysign(720, x) : x) / 2.0l;
  long double term = order == 0 ? 1 : half, sum = term;
  for (int n = 1; fabsl(term) > fabsl(sum) * 0x1p-70l; ++n) sum += term *= half * half / (n * (n + order));
  return sum;
}

double scaled_erfc(double x) {
  if (!(x > 100)) return expl(1.0l * x * x) * erfcl(x);
  const double t = 1 / (2 * x * x);
  return M_2_SQRTPI / 2 / x * (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t))));
}

}  // namespace kw_emulator
