/* Git reaches a local remote with `sh -c "git-upload-pack 'PATH'"`, and the real sh cannot fork under Wine 8. */
#include <windows.h>

int wmain(int count, wchar_t **arguments)
{
    STARTUPINFOW startup = {
        .cb = sizeof startup,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
        .hStdError = GetStdHandle(STD_ERROR_HANDLE),
    };
    PROCESS_INFORMATION child;
    DWORD status;

    if (count < 3)
        return 2;
    for (wchar_t *letter = arguments[2]; *letter; letter++)
        if (*letter == L'\'')
            *letter = L'"';
    if (!CreateProcessW(NULL, arguments[2], NULL, NULL, TRUE, DETACHED_PROCESS, NULL, NULL, &startup, &child))
        return 127;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return status;
}
