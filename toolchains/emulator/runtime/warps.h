// Runs a warp. Each lane runs alone until it needs the others; then those that are furthest behind go on together.

namespace kw_emulator {
namespace {

// How many turns lanes wait for one that polls, before they take it to be waiting for them.
constexpr unsigned patience = 32;
constexpr unsigned meetings_per_turn = 256;

template <class T>
int order(T a, T b) {
  return (a > b) - (a < b);
}

int depth_of(const Place* place) { return place ? place->depth : 0; }

// For chains of one depth; the outermost difference decides.
int order_of_places(const Place* a, const Place* b) {
  int found = 0;
  for (; a; a = a->outer, b = b->outer) {
    if (a->construct != b->construct) {
      found = order(a->construct, b->construct);
    } else if (a->iteration != b->iteration) {
      found = order(a->iteration, b->iteration);
    } else if (a->statement != b->statement) {
      found = order(a->statement, b->statement);
    }
  }
  return found;
}

// Negative if `a` is behind `b`, and zero if they are together. One that is still in a call is behind.
int order_of_threads(const Thread& a, const Thread& b) {
  const int deeper = depth_of(a.place) - depth_of(b.place);
  const Place *x = a.place, *y = b.place;
  for (int extra = deeper; extra > 0; --extra) x = x->outer;
  for (int extra = deeper; extra < 0; ++extra) y = y->outer;
  if (const int found = order_of_places(x, y)) return found;
  if (deeper) return -deeper;
  return a.operation != b.operation ? order(b.operation, a.operation) : order(a.site.line, b.site.line);
}

Lanes furthest_behind(const Warp& warp, Lanes candidates) {
  Lanes group = candidates & -candidates;
  for (Lanes rest = candidates & ~group; rest; rest &= rest - 1) {
    const int found = order_of_threads(warp.threads[lowest(rest)], warp.threads[lowest(group)]);
    if (found <= 0) group = (found == 0 ? group : 0) | (rest & -rest);
  }
  return group;
}

void release(Warp& warp, Lanes group) {
  for (Lanes rest = group; rest; rest &= rest - 1) {
    warp.offers[lowest(rest)] = warp.threads[lowest(rest)].offer;
    warp.present[lowest(rest)] = group;
  }
  warp.meeting &= ~group;
  warp.ready |= group;
}

// Releases each set of lanes that wait for each other by name. Returns the lanes that name none.
Lanes release_named(Warp& warp) {
  const Lanes live = warp.polling | warp.meeting | warp.at_barrier;
  Lanes unnamed = 0;
  for (Lanes pending = warp.meeting; pending;) {
    const Thread& first = warp.threads[lowest(pending)];
    Lanes alike = 0;
    for (Lanes rest = pending; rest; rest &= rest - 1) {
      const Thread& other = warp.threads[lowest(rest)];
      if (other.named == first.named && other.operation == first.operation) alike |= rest & -rest;
    }
    pending &= ~alike;
    if (!first.named) unnamed |= alike;
    if (first.named && alike == (first.named & live)) release(warp, alike);
  }
  return unnamed;
}

// Called when no lane is ready.
void release_next(Warp& warp) {
  const Lanes candidates = warp_size == 32 ? release_named(warp) : warp.meeting;
  if (warp.ready || !candidates) return;
  const Lanes group = furthest_behind(warp, candidates);
  const Thread& leader = warp.threads[lowest(group)];
  if (warp.polling && order_of_threads(warp.threads[lowest(furthest_behind(warp, warp.polling))], leader) <= 0) {
    // On an AMD GPU an exchange without that lane would be a wrong number.
    const bool needs_all = warp_size == 64 && leader.operation != Operation::step;
    if (needs_all || ++warp.waited < patience) return;
  }
  warp.waited = 0;
  release(warp, group);
}

// Returns whether it has more to do before any barrier opens.
bool run_warp(Warp& warp) {
  warp.ready |= warp.polling;
  warp.polling = 0;
  for (unsigned meetings = 0; warp.ready && meetings < meetings_per_turn; ++meetings) {
    while (warp.ready) enter_fiber(take_ready(warp));
    if (warp.meeting) release_next(warp);
  }
  return warp.ready | warp.polling;
}

// Called when no thread of the block can go on.
void check_no_lane_waits(const Warp& warp) {
  if (!warp.meeting) return;
  const Thread& waiter = warp.threads[lowest(warp.meeting)];
  for (Lanes rest = waiter.named & (warp.meeting | warp.at_barrier); rest; rest &= rest - 1) {
    const Thread& other = warp.threads[lowest(rest)];
    if (warp.at_barrier >> lowest(rest) & 1 || other.named != waiter.named || other.operation != waiter.operation) {
      fail(waiter.site,
           "not all lanes of the mask 0x%08llx reach this warp barrier, shuffle or vote: lane %d waits at %s:%d",
           waiter.named, lowest(rest), other.site.file, other.site.line);
    }
  }
}

}  // namespace

Meeting meet(Operation operation, Lanes named, Word offer, Site site) {
  require_device(site);
  const int lane = lane_id();
  if (warp_size == 32 && named && !(named >> lane & 1))
    fail(site, "lane %d is not in its own mask, 0x%08llx", lane, named);
  Thread& thread = this_thread();
  Warp& warp = this_warp();
  thread.operation = operation;
  thread.named = named;
  thread.offer = offer;
  wait_in(warp.meeting, site);
  return {warp.present[lane], warp.offers};
}

void keep_step(int phase) {
  if (is_device_thread) meet(Operation::step, 0, 0, {"", phase});
}

}  // namespace kw_emulator
