//! How the driver has to be linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The loader closes its drivers at exit, while their threads may still run.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
        // The loader exports the same names, and the tables must hold the driver's own functions.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
    }
}
