//! The quick set of random programs.

#[test]
fn random_programs_agree_with_the_model() {
    let counts = usm_model::run_seeds(0..6_000, 16).unwrap_or_else(|failure| panic!("{failure}"));
    println!("{counts}");
    assert_eq!(counts.programs, 2 * 6_000);

    let least_percent = [
        ("eviction", counts.eviction, 10),
        ("pooled reuse", counts.pooled_reuse, 20),
        ("pending reuse", counts.pending_reuse, 10),
        ("cancellation", counts.cancellation, 10),
        ("migration", counts.migration, 40),
        ("fusion", counts.fusion, 15),
        ("elision", counts.elision, 8),
    ];
    for (what, programs, percent) in least_percent {
        assert!(100 * programs >= percent * counts.programs, "too little {what}:\n{counts}");
    }
    assert!(5 * counts.starvable < counts.commands, "too many commands may starve:\n{counts}");
    assert!(20 * counts.left_out < counts.steps, "too many steps were left out:\n{counts}");
}
