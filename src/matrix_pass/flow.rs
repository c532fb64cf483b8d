//! The paths through a kernel, and the part of it that gets a second version.

use std::iter::successors;

use petgraph::algo::dominators::simple_fast;
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::kernel::Kernel;

/// For each block, the blocks that it leads to.
type Edges = Vec<Vec<usize>>;

struct Loop {
    header: usize,
    holds: Vec<bool>,
}

pub struct Flow {
    edges: Edges,
    dominator: Vec<Option<usize>>,
    /// The next block on every way to the end. Ways that trap, or return before the guard, do not count.
    follower: Vec<Option<usize>>,
    loops: Vec<Loop>,
    /// In how many loops each block is.
    pub depth: Vec<usize>,
    /// It is higher for a block than for those that dominate it.
    pub rank: Vec<usize>,
    /// Where the kernel asks whether it has every lane. Nothing else leads to the blocks behind it.
    pub guard: usize,
    pub is_behind_guard: Vec<bool>,
}

impl Flow {
    /// `products` are the blocks that must be behind the guard. `None` if a loop has several entries.
    pub fn of(kernel: &Kernel<'_>, products: &[usize]) -> Option<Self> {
        let blocks = 0..kernel.blocks.len();
        let edges: Edges = blocks.clone().map(|block| kernel.successors(block).collect()).collect();
        let dominator = dominators(&edges, 0);
        let goes_back = |from: usize, to: usize| chain(&dominator, from).any(|block| block == to);
        let forward = graph(&filtered(&edges, |from, to| !goes_back(from, to)));
        let mut rank = vec![0; blocks.end];
        toposort(&forward, None).ok()?.into_iter().zip(0..).for_each(|(block, place)| rank[block.index()] = place);
        let loops = loops(&edges, &rank);
        let depth = blocks.clone().map(|block| loops.iter().filter(|it| it.holds[block]).count()).collect();

        let returns = |block: usize| kernel[kernel.last_of(block)].opcode() == "ret";
        let only_returns = |block: usize| returns(block) && kernel.blocks[block].len() == 2;
        // The later the guard, the more early returns precede it.
        let (guard, is_behind_guard) = chain(&dominator, *products.first()?)
            .map(|guard| (guard, reachable(&edges, &[guard], only_returns)))
            .find(|(guard, is_behind)| {
                let passes_guard = |from: usize, to: usize| !is_behind[to] || is_behind[from] == (to != *guard);
                products.iter().all(|&block| is_behind[block])
                    && blocks.clone().all(|from| edges[from].iter().all(|&to| passes_guard(from, to)))
            })?;

        let mut backward = reversed(&filtered(&edges, |from, to| is_behind_guard[from] || !only_returns(to)));
        backward.push(blocks.clone().filter(|&block| returns(block)).collect());
        let follower = dominators(&backward, blocks.end).into_iter().map(|it| it.filter(|it| blocks.contains(it)));
        Some(Self { edges, dominator, follower: follower.collect(), loops, depth, rank, guard, is_behind_guard })
    }

    /// From `later` back to `earlier`, which dominates it: the blocks through which every way leads.
    pub fn between(&self, later: usize, earlier: usize) -> impl Iterator<Item = usize> {
        chain(&self.dominator, later).take_while(move |&block| self.rank[block] >= self.rank[earlier])
    }

    /// If lanes part at the end of `block`: which blocks only some of them run, and where they all meet.
    pub fn parting(&self, block: usize) -> (Vec<bool>, Option<usize>) {
        let up_to = |meeting| (reachable(&self.edges, &self.edges[block], |next| Some(next) == meeting), meeting);
        // Inside a loop, no lane waits for those that have gone on to its next turn.
        let waits = |is_before: &[bool], meeting: usize| {
            self.loops.iter().all(|it| !(is_before[it.header] && it.holds[meeting]))
        };
        let mut candidates = chain(&self.follower, block).skip(1).map(|meeting| up_to(Some(meeting)));
        candidates.find(|(before, meeting)| meeting.is_some_and(|it| waits(before, it))).unwrap_or_else(|| up_to(None))
    }
}

fn chain(next: &[Option<usize>], first: usize) -> impl Iterator<Item = usize> {
    successors(Some(first), |&block| next[block])
}

fn loops(edges: &Edges, rank: &[usize]) -> Vec<Loop> {
    let (backward, mut loops) = (reversed(edges), Vec::new());
    for (header, before) in backward.iter().enumerate() {
        let last_blocks: Vec<_> = before.iter().copied().filter(|&block| rank[block] >= rank[header]).collect();
        if !last_blocks.is_empty() {
            let mut holds = reachable(&backward, &last_blocks, |block| block == header);
            holds[header] = true;
            loops.push(Loop { header, holds });
        }
    }
    loops
}

fn graph(edges: &Edges) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let nodes: Vec<_> = edges.iter().map(|_| graph.add_node(())).collect();
    for (&from, targets) in nodes.iter().zip(edges) {
        graph.extend_with_edges(targets.iter().map(|&to| (from, nodes[to])));
    }
    graph
}

fn dominators(edges: &Edges, root: usize) -> Vec<Option<usize>> {
    let found = simple_fast(&graph(edges), NodeIndex::new(root));
    (0..edges.len()).map(|block| found.immediate_dominator(NodeIndex::new(block)).map(NodeIndex::index)).collect()
}

fn filtered(edges: &Edges, keeps: impl Fn(usize, usize) -> bool) -> Edges {
    let of_block =
        |(from, targets): (usize, &Vec<usize>)| targets.iter().copied().filter(|&to| keeps(from, to)).collect();
    edges.iter().enumerate().map(of_block).collect()
}

fn reversed(edges: &Edges) -> Edges {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

/// The starts and all that follows them, without entering a block that is barred.
fn reachable(edges: &Edges, starts: &[usize], is_barred: impl Fn(usize) -> bool) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; edges.len()], starts.to_vec());
    while let Some(block) = pending.pop() {
        if !is_barred(block) && !std::mem::replace(&mut is_reached[block], true) {
            pending.extend(&edges[block]);
        }
    }
    is_reached
}
