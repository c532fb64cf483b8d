//! How much work the machine can take at once.

use std::fs;
use std::path::Path;

#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Processors that affinity and CPU quotas leave us.
    pub processors: usize,
    pub available_memory_mb: Option<u64>,
}

impl Resources {
    pub fn measure() -> Self {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        Self { processors, available_memory_mb: available_memory(Path::new("/")).map(|bytes| bytes >> 20) }
    }
}

/// The least of the machine's free memory and what each enclosing control group still allows.
fn available_memory(root: &Path) -> Option<u64> {
    let read = |path: &Path| fs::read_to_string(path).ok();
    let number = |path: &Path| read(path)?.trim().parse::<u64>().ok();
    let machine = read(&root.join("proc/meminfo")).and_then(|text| Some(field(&text, "MemAvailable:")? << 10));

    let membership = read(&root.join("proc/self/cgroup")).unwrap_or_default();
    let own_group = membership.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let groups = root.join("sys/fs/cgroup");
    let headroom = |group: &Path, limit: &str, usage: &str, cache: &str| {
        // The page cache counts as used, but is given back on demand.
        let cache = read(&group.join("memory.stat")).and_then(|text| field(&text, cache));
        let used = number(&group.join(usage)).unwrap_or(0).saturating_sub(cache.unwrap_or(0));
        Some(number(&group.join(limit))?.saturating_sub(used))
    };
    let version_2 = Path::new(own_group)
        .ancestors()
        .filter_map(|group| headroom(&groups.join(group), "memory.max", "memory.current", "file"));
    let version_1 = headroom(&groups.join("memory"), "memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache");
    version_2.chain(version_1).chain(machine).min()
}

/// The number after `name` in a listing with one `name number` a line.
pub fn field(listing: &str, name: &str) -> Option<u64> {
    listing.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|word| *word == name).and_then(|_| words.next()?.parse().ok())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_limit_wins_over_the_machine() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 800 kB\n");
        assert_eq!(available_memory(root.path()), Some(800 << 10));
        write("proc/self/cgroup", "0::/ci/job\n");
        write("sys/fs/cgroup/ci/job/memory.max", "max\n");
        write("sys/fs/cgroup/ci/memory.max", "5000\n");
        write("sys/fs/cgroup/ci/memory.current", "3000\n");
        write("sys/fs/cgroup/ci/memory.stat", "anon 2000\nfile 1000\n");
        assert_eq!(available_memory(root.path()), Some(3000));
    }
}
