fn main() -> std::process::ExitCode {
    turnline::main()
}
