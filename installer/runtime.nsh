; Functions that the installer and the uninstaller share. NSIS requires the PREFIX "un." for the uninstaller's copies.

!define MAX_PROCESS_COUNT 16384
!define PROCESS_ACCESS 0x101001 ; SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_TERMINATE

; Sets $R0 to 1 if PATH exists and cannot be opened for writing.
!macro DetectLock PATH
  ${If} ${FileExists} "${PATH}"
    ClearErrors
    FileOpen $R1 "${PATH}" a
    ${If} ${Errors}
      StrCpy $R0 1
    ${Else}
      FileClose $R1
    ${EndIf}
  ${EndIf}
!macroend

!macro DefineRuntimeFunctions PREFIX

Function ${PREFIX}CloseApplications
  Call ${PREFIX}WaitForExcelExit
  Call ${PREFIX}StopRuntimeProcesses
FunctionEnd

; Excel locks the add-in, and xlwings' DLL once it has called Python. Otherwise it may stay open.
Function ${PREFIX}WaitForExcelExit
  ${Do}
    StrCpy $R0 0
    !insertmacro DetectLock "${ADDIN_PATH}"
    FindFirst $0 $1 "${RUNTIME}\xlwings*.dll"
    ${DoWhile} $1 != ""
      !insertmacro DetectLock "${RUNTIME}\$1"
      FindNext $0 $1
    ${Loop}
    FindClose $0
    ${If} $R0 = 0
      Return
    ${EndIf}
  ${LoopWhile} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(CLOSE_EXCEL)" /SD IDCANCEL IDRETRY`
  SetErrorLevel ${EXIT_EXCEL_OPEN}
  Abort "$(CLOSE_EXCEL)"
FunctionEnd

; The page's server has no window that the user could close. Processes of any other Python are not affected.
Function ${PREFIX}StopRuntimeProcesses
  StrCpy $7 0 ; whether the user has confirmed
  IntOp $1 ${MAX_PROCESS_COUNT} * 4
  System::Alloc $1
  Pop $0
  System::Call "kernel32::K32EnumProcesses(p r0, i r1, *i 0 r1)"
  IntOp $1 $1 - 4
  ${ForEach} $2 0 $1 + 4
    IntPtrOp $3 $0 + $2
    System::Call "*$3(i .r4)"
    System::Call "kernel32::OpenProcess(i ${PROCESS_ACCESS}, i 0, i r4) p .r5"
    ${If} $5 P<> 0
      StrCpy $6 ""
      System::Call "kernel32::QueryFullProcessImageNameW(p r5, i 0, w .r6, *i ${NSIS_MAX_STRLEN})"
      ${If} $6 == "${RUNTIME}\pythonw.exe"
      ${OrIf} $6 == "${RUNTIME}\python.exe"
        ${If} $7 = 0
        ${AndIf} ${Cmd} `MessageBox MB_OKCANCEL|MB_ICONEXCLAMATION "$(STOP_PAGE)" /SD IDOK IDCANCEL`
          Abort
        ${EndIf}
        StrCpy $7 1
        System::Call "kernel32::TerminateProcess(p r5, i 1)"
        System::Call "kernel32::WaitForSingleObject(p r5, i 10000)"
      ${EndIf}
      System::Call "kernel32::CloseHandle(p r5)"
    ${EndIf}
  ${Next}
  System::Free $0
FunctionEnd

; Deletes the paths in manifest.txt from the directory on the stack. Other files, and their directories, remain.
Function ${PREFIX}DeleteRuntime
  Pop $0
  FileOpen $1 "$0\manifest.txt" r
  ${Do}
    ClearErrors
    FileReadUTF16LE $1 $2
    ${If} ${Errors}
      ${Break}
    ${EndIf}
    StrCpy $2 $2 -2 ; CR LF
    ${If} ${FileExists} "$0\$2\*.*"
      RMDir "$0\$2"
    ${Else}
      Delete "$0\$2"
    ${EndIf}
  ${Loop}
  FileClose $1
  Delete "$0\manifest.txt"
  RMDir $0
FunctionEnd

; NEW_RUNTIME has never been in use, so it contains no file of the user's. INSTDIR is deleted only if it is empty.
Function ${PREFIX}DeleteNewRuntime
  SetOutPath $TEMP
  RMDir /r "${NEW_RUNTIME}"
  RMDir $INSTDIR
FunctionEnd

!macroend
