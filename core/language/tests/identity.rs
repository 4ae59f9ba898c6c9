//! What the name of a type shows.

use usm_language::twin::Identity;

#[test]
fn a_name_shows_references_slices_and_function_pointers() {
    assert_eq!(Identity::of::<&&mut &u8>().references(), (3, "u8"));
    assert_eq!(Identity::of::<Option<&u8>>().references().0, 0);
    assert!(Identity::of::<&[[f32; 3]]>().leads_to_a_slice());
    assert!(Identity::of::<&mut [([u8; 2], f32)]>().leads_to_a_slice());
    assert!(!Identity::of::<&[&[f32]; 3]>().leads_to_a_slice());
    assert!(Identity::of::<fn(u8) -> u8>().is_function_pointer());
    assert!(Identity::of::<fn(&u8) -> &u8>().is_function_pointer());
}
