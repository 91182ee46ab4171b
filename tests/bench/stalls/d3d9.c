/* A Direct3D 9 game for Wine, which stalls through Windows' own calls. */
#include "requests.h"

#include <d3d9.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static int64_t until;

static int64_t now(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (int64_t)((double)ticks.QuadPart * 1e9 / (double)frequency.QuadPart);
}

static void work(void) {
    while (now() < until) compute();
}

static void oversleep(void) {
    Sleep((DWORD)((until - now()) / 1000000 + 1));
}

static HANDLE open_file(const char *name, DWORD access) {
    return CreateFileA(name, access, FILE_SHARE_READ, NULL, OPEN_ALWAYS, 0, NULL);
}

static void read_cold(void) {
    static char buffer[PAGE];
    static int64_t count;
    HANDLE file = open_file("level.pak", GENERIC_READ);
    for (DWORD done; now() < until;)
        ReadFile(file, buffer, PAGE, &done, &(OVERLAPPED){.Offset = (DWORD)cold_offset(count++)});
    CloseHandle(file);
}

static void save(void) {
    static char block[64 << 10];
    HANDLE file = open_file("save.dat", GENERIC_WRITE);
    for (DWORD done; now() < until && WriteFile(file, block, sizeof block, &done, NULL);)
        FlushFileBuffers(file);
    CloseHandle(file);
}

static void touch_memory(void) {
    while (now() < until) {
        volatile char *memory =
            VirtualAlloc(NULL, FRESH_MEMORY, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
        for (int at = 0; at < FRESH_MEMORY; at += PAGE) memory[at] = 1;
    }
}

static HANDLE go, finished;
static void (*job)(void);

static DWORD WINAPI help(void *unused) {
    typedef HRESULT WINAPI namer(HANDLE thread, PCWSTR name);
    FARPROC found = GetProcAddress(GetModuleHandleA("kernel32.dll"), "SetThreadDescription");
    ((namer *)(void (*)(void))found)(GetCurrentThread(), L"physics");
    while (WaitForSingleObject(go, INFINITE) == WAIT_OBJECT_0) {
        job();
        SetEvent(finished);
    }
    return unused != NULL;
}

static void hand_over(void (*what)(void)) {
    job = what;
    SetEvent(go);
    WaitForSingleObject(finished, INFINITE);
}

static void wait_for_thread(void) {
    hand_over(work);
}

static void wait_for_reader(void) {
    hand_over(read_cold);
}

static void wait_for_sleeper(void) {
    hand_over(oversleep);
}

static void time_out(void) {
    WaitForSingleObject(finished, (DWORD)((until - now()) / 1000000 + 1));
}

static const struct {
    const char *kind;
    void (*happen)(void);
} stalls[] = {
    {"work", work},
    {"sleep", oversleep},
    {"hang", oversleep},
    {"timeout", time_out},
    {"read", read_cold},
    {"sync", save},
    {"memory", touch_memory},
    {"thread", wait_for_thread},
    {"reader", wait_for_reader},
    {"sleeper", wait_for_sleeper},
};

static void act(volatile stall_request *request) {
    int64_t number = request->requested;
    request->frames++;
    if (number == request->done) return;
    until = now() + request->length;
    for (size_t i = 0; i < sizeof stalls / sizeof *stalls; i++)
        if (strcmp((const char *)request->kind, stalls[i].kind) == 0) stalls[i].happen();
    request->done = number;
}

int main(void) {
    HANDLE file = CreateFileA(getenv("BENCHLAB_STALL_REQUESTS"), GENERIC_READ | GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    stall_request *request = MapViewOfFile(
        CreateFileMappingA(file, NULL, PAGE_READWRITE, 0, 0, NULL), FILE_MAP_WRITE, 0, 0, 0);
    HWND window = CreateWindowA("static", "game", WS_OVERLAPPEDWINDOW | WS_VISIBLE, 0, 0, 320, 240,
                                NULL, NULL, NULL, NULL);
    D3DPRESENT_PARAMETERS parameters = {.Windowed = TRUE,
                                        .SwapEffect = D3DSWAPEFFECT_DISCARD,
                                        .PresentationInterval = D3DPRESENT_INTERVAL_IMMEDIATE};
    IDirect3D9 *direct3d = Direct3DCreate9(D3D_SDK_VERSION);
    IDirect3DDevice9 *device;
    if (!request || !direct3d ||
        FAILED(IDirect3D9_CreateDevice(direct3d, 0, D3DDEVTYPE_HAL, window,
                                       D3DCREATE_SOFTWARE_VERTEXPROCESSING, &parameters, &device)))
        return 1;
    go = CreateEventA(NULL, FALSE, FALSE, NULL);
    finished = CreateEventA(NULL, FALSE, FALSE, NULL);
    CreateThread(NULL, 0, help, NULL, 0, NULL);

    for (;;) {
        for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE);)
            DispatchMessageA(&message);
        for (int i = 0; i < 200; i++) compute();
        Sleep(2);
        act(request);
        IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_TARGET, (D3DCOLOR)request->frames, 1, 0);
        IDirect3DDevice9_Present(device, NULL, NULL, NULL, NULL);
    }
}
