//! With glibc, starting is most of a hook's time. This and `build.rs` cut what lockgate does not need of it.
#![allow(unsafe_code, reason = "each function has the signature and the meaning of the C function of its name")]

/// Rust's own start-up, less its reading of `/proc/self/maps`, which serves only to name a stack overflow.
#[cfg(not(test))]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    // SAFETY: there is no other thread yet, and the path ends in a zero.
    unsafe {
        // A closed pipe is an error of the write, and not the end of the process.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // No file of the store may take the number of a standard stream that was closed.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) < 0 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    std::process::exit(std::panic::catch_unwind(crate::run).map_or(101, i32::from))
}

// Dependencies want only these two of the system's maths library, which then need not be loaded.

#[unsafe(no_mangle)]
extern "C" fn log(x: f64) -> f64 {
    libm::log(x)
}

#[unsafe(no_mangle)]
extern "C" fn pow(x: f64, y: f64) -> f64 {
    libm::pow(x, y)
}
