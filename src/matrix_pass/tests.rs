//! The shapes of code that clang seldom leaves, and that the tests which execute kernels would therefore miss.

use super::module::{rewrite, with_products_in_kernels};

const LANE_FUNCTIONS: [&str; 6] =
    ["lane_with_rows", "lane_with_column", "lane_with_sums", "serves_second_warp", "suits_fast_version", "thread_of"];
const PRODUCT: &str = "%product = call %sums @kw_mfma_anywhere(i32 %a, i32 0, i32 0, i32 0, i32 0, i32 0, float 0.0, \
    float 0.0, float 0.0, float 0.0)";

/// The kernel's body is given with `;` for a line's end, and has a `%differing` and an `%alike` condition.
fn rewritten(body: &str) -> String {
    let start = "%differing = call i1 @unknown(); %alike = icmp eq i32 %0, 0; %own = call i32 @unknown()";
    let indented = |line: &str| if line.ends_with(':') { format!("{line}\n") } else { format!("  {line}\n") };
    let body: String = format!("{start}; {body}").replace("PRODUCT", PRODUCT).split("; ").map(indented).collect();
    let library: String = (LANE_FUNCTIONS.iter().chain(&["in_layout", "anywhere"]))
        .map(|name| format!("\ndefine void @kw_mfma_{name}() {{\n  call void @kw_mfma_in_layout()\n}}\n"))
        .collect();
    let text = rewrite(&format!("{library}\ndefine amdgpu_kernel void @kernel(i32 %0) {{\n{body}}}\n"));
    text[text.find("@kernel").unwrap()..].to_owned()
}

fn is_converted(body: &str) -> bool {
    rewritten(&format!("%a = add i32 0, 0; {body}")).contains("@kw_mfma_in_layout(")
}

#[test]
fn no_lane_is_taken_to_wait_for_those_that_go_round_again() {
    let body = "br label %top; top:; br i1 CHOICE, label %top, label %work; \
        work:; PRODUCT; br i1 %alike, label %top, label %end; end:; ret void";
    assert!(is_converted(&body.replace("CHOICE", "%alike")));
    assert!(!is_converted(&body.replace("CHOICE", "%differing")));
}

#[test]
fn a_return_parts_the_lanes_only_behind_the_guard() {
    let first = "br i1 %differing, label %end, label %work; work:; PRODUCT; br label %end; end:; ret void";
    assert!(is_converted(first));
    let in_loop = "br label %top; top:; br i1 %differing, label %end, label %work; work:; PRODUCT; br label %top";
    assert!(!is_converted(&format!("{in_loop}; end:; ret void")));
}

#[test]
fn a_loop_with_two_entries_is_left_alone() {
    let body = "PRODUCT; br i1 %alike, label %one, label OTHER; one:; br label %other; \
        other:; br i1 %alike, label %one, label %end; end:; ret void";
    assert!(is_converted(&body.replace("OTHER", "%end")));
    assert!(!is_converted(&body.replace("OTHER", "%other")));
}

#[test]
fn a_load_is_not_repeated_after_a_store() {
    let body = "%address = inttoptr i32 %own to ptr addrspace(3); br label %top; top:; \
        %loaded = load i32, ptr addrspace(3) %address; store i32 0, ptr addrspace(3) %address; \
        %index = add i32 %own, 4; %a = USE; PRODUCT; br i1 %alike, label %top, label %end; end:; ret void";
    let loads = |usage| rewritten(&body.replace("USE", usage)).matches(" = load ").count();
    // Each version of the kernel has the original.
    assert_eq!(loads("add i32 %loaded, 1"), 3);
    assert_eq!(loads("call i32 @llvm.amdgcn.ds.bpermute(i32 %index, i32 %loaded)"), 2);
}

#[test]
fn functions_that_lead_to_a_product_are_inlined_unless_that_is_forbidden() {
    let function = |attributes: &str, name: &str, callee: &str| {
        format!("\n; Function Attrs: {attributes} nounwind\ndefine void @{name}() {{\n  call void @{callee}() #1\n}}\n")
    };
    let module = |attributes| {
        let calls = [("outer", "middle"), ("middle", "inner"), ("aside", "elsewhere")];
        String::from_iter(calls.map(|(name, callee)| function("", name, callee)))
            + &function(attributes, "inner", "kw_mfma_anywhere")
    };
    let marked = with_products_in_kernels(&module("")).unwrap();
    let forced = Vec::from_iter(marked.lines().filter(|line| line.contains("alwaysinline")));
    assert_eq!(forced, ["  call void @middle() alwaysinline #1", "  call void @inner() alwaysinline #1"]);
    assert_eq!(with_products_in_kernels(&module("noinline")), None);
}
