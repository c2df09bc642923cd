// Throws across threads and through the standard library, with thread-local objects.
#include <future>
#include <iostream>
#include <map>
#include <regex>

struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

static const std::map<std::string, int> numbers{{"one", 1}, {"two", 2}};
thread_local std::string trail = "in ";

extern "C" __attribute__((noinline)) int look_up(const char *name) {
    if (!std::regex_match(name, std::regex("[a-z]+"))) throw Refusal(trail += name);
    return numbers.at(name);
}

int main() {
    int sum = look_up("one");
    for (auto name : {"two", "3", "four"}) {
        try {
            sum += std::async(std::launch::async, look_up, name).get();
        } catch (const Refusal &refusal) {
            sum += refusal.what() == std::string("in 3") ? 10 : 0;
        } catch (const std::out_of_range &) {
            sum += 100;
        }
    }
    std::cout << (sum == 113 && trail == "in " ? "ok" : "wrong") << std::endl;
}
