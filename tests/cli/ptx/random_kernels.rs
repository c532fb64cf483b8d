//! Kernels that multiply among loops, branches and returns, which the lanes, the warps or neither may take apart.

use fastrand::Rng;

const STEPS_BY_CHOICE: [&str; 8] = [
    "multiply",
    "multiply",
    "multiply",
    "multiply_across",
    "multiply_into_halves",
    "multiply_bytes",
    "feed_back",
    "report",
];
const STEPS_BY_NUMBER: [&str; 7] = ["load_a", "load_b", "read_words", "write_words", "shuffle", "scale", "restart"];
const OF_A_LANE: [&str; 5] = ["t.lane", "threadIdx.x", "(t.lane ^ t.lane / 8)", "t.whole_sums[0]", "t.lane * t.warp"];

struct Writer {
    random: Rng,
    loops: usize,
}

impl Writer {
    fn one_of(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    /// Mostly the same in the whole block, since the pass leaves alone what only some warps do.
    fn of_a_warp(&mut self) -> String {
        let turn = if self.loops > 0 { format!("turn{}", self.random.usize(..self.loops)) } else { "0".to_owned() };
        let warp = if self.random.u8(..5) == 0 { self.one_of(&["t.warp", "t.warp / 2"]) } else { "0" };
        format!("(given + {turn} + {warp} + {})", self.random.u8(..6))
    }

    fn of_a_lane(&mut self) -> String {
        format!("({}u + {} + {})", self.random.u8(..), self.one_of(&OF_A_LANE), self.of_a_warp())
    }

    fn statements(&mut self, depth: usize) -> String {
        (0..self.random.usize(2..6)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.random.u8(if depth < 3 { 0..16 } else { 4..16 }) {
            0 | 1 => {
                let (turn, limit) = (format!("turn{}", self.loops), self.of_a_warp());
                self.loops += 1;
                let body = self.statements(depth + 1);
                self.loops -= 1;
                format!("#pragma unroll 1\nfor (int {turn} = 0; {turn} < {limit} % 4; ++{turn}) {{\n{body}}}\n")
            }
            2 => format!("if ({} % 3) {{\n{}}}\n", self.of_a_warp(), self.statements(depth + 1)),
            3 => {
                let [one, other] = [(); 2].map(|()| self.statements(depth + 1));
                format!("switch ({} % 4) {{\ncase 0:\n{one}case 2:;\n{other}case 3: break;\n}}\n", self.of_a_warp())
            }
            4 => {
                let ways: &[_] = if self.loops > 0 { &["break", "continue", "return"] } else { &["return"] };
                format!("if ({} % 5 == 0) {};\n", self.of_a_warp(), self.one_of(ways))
            }
            5 => {
                let step = self.one_of(&["restart(given)", "report(0)", "report(1)", "read_words(t.lane)"]);
                format!("if ({} % 3 == 0) t.{step};\n", self.of_a_lane())
            }
            6..11 => format!("t.{}({});\n", self.one_of(&STEPS_BY_CHOICE), self.random.u8(..2)),
            _ => format!("t.{}({});\n", self.one_of(&STEPS_BY_NUMBER), self.of_a_lane()),
        }
    }
}

/// It includes `fixtures/ptx/products.h`, and prints a line for each seed.
pub fn program(seeds: std::ops::Range<u64>) -> String {
    let kernel = |seed| {
        let mut writer = Writer { random: Rng::with_seed(seed), loops: 0 };
        let [before, after] = [(); 2].map(|()| writer.statements(0));
        format!(
            "__global__ void kernel{seed}(unsigned* out, int given) {{\n\
             __shared__ __align__(16) unsigned memory[most_threads / 32 * words_of_a_warp];\n\
             Thread t(memory, out);\n{before}t.multiply(0);\n{after}t.finish();\n}}\n"
        )
    };
    let runs: String = seeds.clone().map(|seed| format!("run(\"{seed}\", kernel{seed});\n")).collect();
    format!("#include \"products.h\"\n{}int main() {{\n{runs}}}\n", String::from_iter(seeds.map(kernel)))
}
