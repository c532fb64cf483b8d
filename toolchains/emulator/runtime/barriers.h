// Runs a block from one barrier to the next.

namespace kw_emulator {
namespace {

// What a thread at a barrier offers, besides a vote of 0 or 1.
constexpr Word whole_grid = 2;

enum class Pause { ended, polling, at_grid_barrier };

List<const char*> warned_files;
List<int> warned_lines;

bool is_first_warning(Site site) {
  for (size_t index = 0; index < warned_lines.size; ++index) {
    if (warned_lines.items[index] == site.line && !strcmp(warned_files.items[index], site.file)) return false;
  }
  warned_files.push(site.file);
  warned_lines.push(site.line);
  return true;
}

bool is_at_same_barrier(const Thread& a, const Thread& b) {
  const auto statement = [](const Thread& thread) { return thread.place ? thread.place->statement : 0; };
  return a.site.line == b.site.line && statement(a) == statement(b) &&
         (a.site.file == b.site.file || !strcmp(a.site.file, b.site.file));
}

// Called when every live thread is at a barrier. Returns the first of them.
const Thread& check_barrier(Block& block) {
  const Thread *first = nullptr, *passed_by = nullptr;
  block.tally = {block.live, 0};
  for (unsigned rank = 0; rank < block.size; ++rank) {
    const Thread& thread = block.threads[rank];
    if (thread.has_reached_end && !passed_by) passed_by = &thread;
    if (!(block.warps[rank / warp_size].at_barrier >> rank % warp_size & 1)) continue;
    if (!first) first = &thread;
    block.tally.in_favour += thread.offer == 1;
    if (!is_at_same_barrier(*first, thread)) {
      fail(first->site, "divergent barrier: not all threads reach it; thread (%u,%u,%u) waits at another, %s:%d",
           thread.index.x, thread.index.y, thread.index.z, thread.site.file, thread.site.line);
    }
  }
  if (passed_by) {
    fail(first->site, "divergent barrier: only %u of the block's %u threads reach it; thread (%u,%u,%u) went past it",
         block.live, block.size, passed_by->index.x, passed_by->index.y, passed_by->index.z);
  }
  if (block.live < block.size && is_first_warning(first->site)) {
    warn(first->site, "%u of the block's %u threads returned before this barrier, which goes on without them",
         block.size - block.live, block.size);
  }
  return *first;
}

void open_barrier(Block& block) {
  for (Warp& warp : block) warp.ready = std::exchange(warp.at_barrier, 0);
}

Pause run_block(Block& block) {
  running_block = &block;
  coordinates::blockIdx = block.index;
  const unsigned long long poll_limit = idle_polls + 4 * polls_per_turn * block.size + 1024;
  for (;;) {
    bool is_busy = false;
    for (Warp& warp : block) is_busy |= run_warp(warp);
    if (block.live == 0 || kernel_error) return Pause::ended;
    if (idle_polls > poll_limit) return Pause::polling;
    if (is_busy) continue;
    for (const Warp& warp : block) check_no_lane_waits(warp);
    if (check_barrier(block).offer == whole_grid) return Pause::at_grid_barrier;
    open_barrier(block);
  }
}

void wait_at_barrier(Word offer, Site site) {
  require_device(site);
  this_thread().offer = offer;
  wait_in(this_warp().at_barrier, site);
}

}  // namespace

Tally sync_block(bool vote, Site site) {
  wait_at_barrier(vote, site);
  return running_block->tally;
}

void sync_grid(Site site) {
  require_device(site);
  if (!is_cooperative_launch()) fail(site, "a grid can synchronise only if cudaLaunchCooperativeKernel launched it");
  wait_at_barrier(whole_grid, site);
}

}  // namespace kw_emulator
