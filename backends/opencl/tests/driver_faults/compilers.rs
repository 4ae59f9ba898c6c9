//! Valid kernels that a driver's compiler gets wrong.

use crate::rig::{Outcome, Trial, report};

#[test]
fn a_branch_after_a_conditional_barrier() -> Outcome {
    let source = "
        kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(global uint* a) {
            ulong i = get_group_id(0) * 8 + get_local_id(0);
            if (get_group_id(0) == 1) {
                barrier(CLK_GLOBAL_MEM_FENCE);
                if (i < 16 && a[i] % 3 == 1) a[i] += 100;
                if (AVOID) barrier(CLK_GLOBAL_MEM_FENCE);
            }
            if (i < 16) a[i] += 1000;
        }";
    let expected = (0..16).map(|i| i + if i == 10 || i == 13 { 1100 } else { 1000 }).collect();
    let trial = Trial { source, options: "", group: 8, expected };
    report("a wrong branch after a conditional barrier", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_return_after_a_conditional_barrier() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            ulong i = get_global_id(0);
            volatile uint leaving = 0;
            if (get_group_id(0) == 1) {
                barrier(CLK_GLOBAL_MEM_FENCE);
                if (a[i] % 3 == 1) { if (AVOID) leaving = 1; else return; }
                if (AVOID) barrier(CLK_GLOBAL_MEM_FENCE);
            }
            if (AVOID && leaving) return;
            a[i] += 1000;
        }";
    let expected = (0..16).map(|i| i + if i == 10 || i == 13 { 0 } else { 1000 }).collect();
    let trial = Trial { source, options: "", group: 8, expected };
    report("a lost return after a conditional barrier", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_round_that_ends_in_a_branch() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            local uint tile[4];
            uint i = get_local_id(0), stride = 4;
            tile[i] = a[i];
            for (;;) {
                barrier(CLK_LOCAL_MEM_FENCE);
                stride /= 2;
                if (stride == 0) break;
                if (i < stride) tile[i] += tile[i + stride];
                if (AVOID) barrier(CLK_LOCAL_MEM_FENCE);
            }
            a[i] = tile[0];
        }";
    let trial = Trial { source, options: "", group: 4, expected: vec![6; 4] };
    report("a round with a barrier is lost", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_branch_after_a_loop_that_all_run() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            uint i = get_local_id(0), total = 0;
            if (AVOID && i >> 31) return;
            if (a[2] == 2) {
                for (uint round = 0; round < a[2]; round++) total = total * 10 + i + round;
                if (i < 2) a[i] = total;
            }
            if (i == 3) a[i] = 77;
        }";
    let trial = Trial { source, options: "", group: 4, expected: vec![1, 12, 2, 77] };
    report("a wrong branch after a loop that all run", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_copy_of_a_struct_in_a_short_loop() -> Outcome {
    let source = "
        typedef struct { uint x, y; } pair;
        kernel void k(global uint* a) {
            uint i = get_global_id(0), total = 0;
            for (uint round = 1; round < 3; round++) {
                pair first = {a[i], round}, second;
                if (AVOID) { second.x = first.x; second.y = first.y; } else second = first;
                total = total * 10 + second.x + second.y;
            }
            a[i] = total;
        }";
    let trial = Trial { source, options: "", group: 4, expected: vec![12, 23, 34, 45] };
    report("a struct's copy is lost in a short loop", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_load_whose_value_is_used_after_a_barrier() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            local uint tile[8];
            uint i = get_local_id(0);
            tile[i] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            uint seen = AVOID ? *(volatile local uint*)&tile[7 - i] : tile[7 - i];
            barrier(CLK_LOCAL_MEM_FENCE);
            tile[i] = 100 * a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            a[i] = seen + tile[7 - i];
        }";
    let expected = (0..8).map(|i| 101 * (7 - i)).collect();
    let trial = Trial { source, options: "", group: 8, expected };
    report("a load is repeated after a barrier", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_shuffle_in_one_sub_group() -> Outcome {
    let source = "
        kernel __attribute__((intel_reqd_sub_group_size(8))) void k(global uint* a) {
            local uint shared[24];
            uint i = get_local_id(0), value = a[i];
        #if AVOID
            shared[i] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i / 8 == 1) value = shared[15 - i % 8];
        #else
            if (get_sub_group_id() == 1) value = sub_group_shuffle(value, 7 - i % 8);
        #endif
            a[i] = value;
        }";
    let expected = (0..8).chain((8..16).rev()).chain(16..24).collect();
    let trial = Trial { source, options: "-cl-std=CL3.0", group: 24, expected };
    let needs = ["cl_intel_required_subgroup_size", "cl_khr_subgroup_shuffle"];
    report("wrong values once a sub-group branches away", &needs, |device| trial.is_faulty(device))
}

#[test]
fn a_choice_between_two_bytes() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            uint i = get_global_id(0);
            char x = a[i], y = a[i ^ 1];
            bool both = (y == -1) & (x == -128);
            char chosen = AVOID ? y ^ (-(uint)both & (y ^ 1)) : both ? 1 : y;
            barrier(CLK_GLOBAL_MEM_FENCE);
            a[i] = chosen == 0 ? 5 : 6;
        }";
    let trial = Trial { source, options: "", group: 8, expected: vec![6, 5, 6, 6, 6, 6, 6, 6] };
    report("a crash on a choice between two bytes", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_constant_array_of_bytes() -> Outcome {
    let source = "
        typedef struct { uchar at[3]; } bytes;
        kernel void k(global uint* a) {
        #if AVOID
            bytes first; first.at[0] = 1; first.at[1] = 2; first.at[2] = 3;
        #else
            bytes first = {{1, 2, 3}};
        #endif
            bytes second = {0};
            second = first;
            a[get_global_id(0)] = second.at[get_global_id(0) % 3];
        }";
    let trial = Trial { source, options: "", group: 4, expected: vec![1, 2, 3, 1] };
    report("a crash on a constant array of bytes", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_copy_of_a_struct_from_a_constant_index() -> Outcome {
    let source = "
        typedef struct { uint x, y; } pair;
        kernel void k(global uchar* bytes) {
            uint i = get_global_id(0);
            global pair* pairs = (global pair*)(bytes + 8 * (ulong)bytes[0]);
            pair first = pairs[AVOID ? i / 8 : 0];
            barrier(CLK_GLOBAL_MEM_FENCE);
            if (i < 4) pairs[i] = first;
        }";
    let trial = Trial { source, options: "", group: 8, expected: [0, 1].repeat(4) };
    report("a crash on a struct at a constant index", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_copy_of_a_long_array() -> Outcome {
    let source = "
        typedef struct { uint at[4096]; } table;
        kernel void k(global uint* a) {
            uint step = 2 * a[get_global_id(0)] + 1;
            table first, second;
            for (uint n = 0; n < 4096; n++) first.at[n * step % 4096] = n;
        #if AVOID
            for (uint n = 0; n < 4096; n++) second.at[n] = first.at[n];
        #else
            table third = {0};
            third.at[step] = 1;
            second = third.at[0] ? third : first;
        #endif
            a[get_global_id(0)] = second.at[5 * step];
        }";
    let trial = Trial { source, options: "", group: 4, expected: vec![5; 4] };
    report("a very long compilation of a long array's copy", &[], |device| trial.is_faulty(device))
}

/// `usm` leaves such a device out, so the control is only a shorter loop.
#[test]
fn a_loop_of_many_rounds() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            uint state = a[get_global_id(0)], wanted = (AVOID ? 60000 : 100000) + state, rounds = 0;
            for (; rounds < wanted; rounds++) state = state * 3 + 1;
            a[get_global_id(0)] = (wanted - rounds) + (state == 7);
        }";
    let trial = Trial { source, options: "", group: 4, expected: vec![0; 4] };
    report("a loop ends early, after 65,535 rounds", &[], |device| trial.is_faulty(device))
}

/// The crash needs nearly this spelling. The way round it leaves the loop at the value.
#[test]
fn a_loop_that_keeps_the_first_value_past_a_limit() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            int row = 6, next = 0, last = 0, kept = 0;
            ulong found = 0;
            for (;;) {
                uint first = a[(ulong)row], end = a[(ulong)(row + 1)];
                int n = (int)(end - first);
                if (first <= end) {
                    if (!((first < 20u) & (first + (uint)n < 20u))) break;
                    kept = 0;
                    for (;;) {
                        int at = next, old = kept;
                        if (at > n) { last = old; break; }
                        int value = a[(ulong)((int)first + at)];
                        next = at + 1;
                        if (AVOID && value >= 5) { last = value; next = n + 1; break; }
                        kept = AVOID || old < 5 ? value : old;
                    }
                    if (!(last < 5)) found = (ulong)last;
                }
                row += 6;
            }
            if (get_global_id(0) >= 32) a[get_global_id(0)] = found;
        }";
    let expected = (0..32).chain([6; 32]).collect();
    let trial = Trial { source, options: "", group: 64, expected };
    report("a crash on a value that sticks in a loop", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_pointer_that_leaves_a_loop() -> Outcome {
    let source = "
        typedef struct { uint limit, value; } Entry;
        constant Entry table[4] = {{4, 10}, {8, 20}, {12, 30}, {16, 40}};
        kernel void k(global uint* a) {
            uint i = get_global_id(0), found = 0;
            size_t zero = AVOID ? get_local_id(0) & get_global_offset(0) : 0;
            for (size_t p = 0; p < get_global_size(0) / 4; p++)
                if (table[p + zero].limit > i) { found = table[p + zero].value; break; }
            a[i] = found;
        }";
    let expected = (0..16).map(|i| i / 4 * 10 + 10).collect();
    let trial = Trial { source, options: "", group: 16, expected };
    report("work-items that leave a loop apart share a pointer", &[], |device| {
        trial.is_faulty(device)
    })
}

#[test]
fn a_loop_up_to_and_with_its_end() -> Outcome {
    let source = "
        __attribute__((reqd_work_group_size(1, 1, 1)))
        kernel void k(global uint* a) {
            uint last = a[0] + 70, total = 0;
            for (uint i = AVOID ? get_global_offset(0) : 0; i <= last; i++) total += i ^ 5;
            a[0] = total;
        }";
    let trial = Trial { source, options: "", group: 1, expected: vec![2490] };
    report("a loop that includes its end repeats rounds", &[], |device| trial.is_faulty(device))
}
