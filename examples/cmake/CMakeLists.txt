# cmake -S examples/cmake -B build/cmake -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/cmake
cmake_minimum_required(VERSION 3.18)
project(host C)

# What a project needs: a library target that compiles the implementation once.
find_path(GOSPA_INCLUDE_DIR gospa.h REQUIRED)
find_package(Threads REQUIRED)
file(CONFIGURE OUTPUT gospa.c CONTENT "#include <gospa.h>\n")
add_library(gospa STATIC ${CMAKE_CURRENT_BINARY_DIR}/gospa.c)
target_compile_definitions(gospa PRIVATE GOSPA_IMPLEMENTATION GOSPA_THREADS)
target_include_directories(gospa PUBLIC ${GOSPA_INCLUDE_DIR})
target_link_libraries(gospa PRIVATE Threads::Threads $<$<NOT:$<BOOL:${WIN32}>>:m>)

add_executable(host host.c)
target_link_libraries(host PRIVATE gospa)
