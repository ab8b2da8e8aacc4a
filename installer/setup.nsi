; The per-user Windows installer. build.py defines VERSION, RUNTIME_SOURCE, OUTPUT_PATH, COMPRESSOR and SIZE_KB.
; Options: /S (silent), /LANG=en or /LANG=zh, /D=DIRECTORY (last, without quotes).

Target amd64-unicode
SetCompressor ${COMPRESSOR}
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define RUNTIME "$INSTDIR\xl-tsvd-runtime"
!define NEW_RUNTIME "${RUNTIME}.new"
!define ADDIN_PATH "$APPDATA\Microsoft\Excel\XLSTART\xl-tsvd.xlam"
!define PAGE_ARGUMENTS '"${RUNTIME}\open_page.py"'
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\xl-tsvd"
!define PROG_ID "xl-tsvd.Table"
!define PROG_ID_KEY "Software\Classes\${PROG_ID}"
!define EXIT_FAILED 2
!define EXIT_EXCEL_OPEN 3
!define EXIT_FOREIGN_ADDIN 10 ; from check_addin_owner.py

Name "xl-tsvd"
OutFile "${OUTPUT_PATH}"
InstallDir "$LOCALAPPDATA\Programs\xl-tsvd"
BrandingText "xl-tsvd ${VERSION}"

!define MUI_ICON "${RUNTIME_SOURCE}/xl-tsvd.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_WELCOMEPAGE_TEXT "$(WELCOME)"
!define MUI_FINISHPAGE_TEXT "$(FINISHED)"
!define MUI_FINISHPAGE_TEXT_LARGE
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_TEXT "$(OPEN_PAGE)"
!define MUI_FINISHPAGE_RUN_FUNCTION OpenPage
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(CONFIRM_UNINSTALL)"
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese
!include messages.nsh

!include runtime.nsh
!insertmacro DefineRuntimeFunctions ""
!insertmacro DefineRuntimeFunctions "un."

Var OldRuntime
Var ErrorDetails

!macro ForEachExtension MACRO
  !insertmacro ${MACRO} xlsx
  !insertmacro ${MACRO} xlsm
  !insertmacro ${MACRO} xls
  !insertmacro ${MACRO} xlsb
  !insertmacro ${MACRO} ods
  !insertmacro ${MACRO} csv
  !insertmacro ${MACRO} tsv
!macroend

; OpenWithProgids adds an entry to "Open with", and leaves the default program unchanged.
!macro RegisterExtension EXTENSION
  WriteRegStr HKCU "Software\Classes\.${EXTENSION}\OpenWithProgids" "${PROG_ID}" ""
!macroend

!macro UnregisterExtension EXTENSION
  DeleteRegValue HKCU "Software\Classes\.${EXTENSION}\OpenWithProgids" "${PROG_ID}"
  DeleteRegKey /ifempty HKCU "Software\Classes\.${EXTENSION}\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "Software\Classes\.${EXTENSION}"
!macroend

!macro NotifyAssociationsChanged
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

; Retries for 10 s, because a virus scanner keeps new files open. Sets the error flag on failure.
!macro RenameDirectory SOURCE DESTINATION
  ${For} $R0 1 20
    ClearErrors
    Rename "${SOURCE}" "${DESTINATION}"
    ${IfNot} ${Errors}
      ${Break}
    ${EndIf}
    Sleep 500
    SetErrors
  ${Next}
!macroend

Function .onInit
  ${GetParameters} $0
  ${GetOptions} $0 "/LANG=" $1
  ${If} $1 == "zh"
    StrCpy $LANGUAGE ${LANG_SIMPCHINESE}
  ${ElseIf} $1 == "en"
    StrCpy $LANGUAGE ${LANG_ENGLISH}
  ${EndIf}
  ${IfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "$(OLD_WINDOWS)" /SD IDOK
    Abort
  ${EndIf}
  System::Call "kernel32::CreateMutexW(p 0, i 0, w 'xl-tsvd-setup') p ?e"
  Pop $0
  ${If} $0 = 183 ; ERROR_ALREADY_EXISTS
    MessageBox MB_ICONSTOP "$(SETUP_RUNNING)" /SD IDOK
    Abort
  ${EndIf}
  ReadRegStr $0 HKCU "${UNINSTALL_KEY}" InstallLocation
  ${If} $0 != ""
  ${AndIf} ${FileExists} "$0\uninstall.exe"
    StrCpy $INSTDIR $0 ; overrides /D, which would orphan the installed version
  ${EndIf}
FunctionEnd

Function .onInstFailed
  Call DeleteNewRuntime
FunctionEnd

; The installed version is replaced only after the new one has run an analysis.
Section
  Call CloseApplications
  Call ExtractNewRuntime
  Call VerifyNewRuntime
  Call CloseApplications ; they may have started during the extraction
  Call ActivateNewRuntime
  Call InstallAddin
  Call RegisterApplication
  Push $OldRuntime
  Call DeleteRuntime
SectionEnd

Function ExtractNewRuntime
  Call DeleteNewRuntime ; left by an interrupted installation
  DetailPrint "$(EXTRACTING)"
  SetDetailsPrint none
  SetOutPath "${NEW_RUNTIME}"
  File /r "${RUNTIME_SOURCE}/*"
  SetOutPath $INSTDIR ; the working directory cannot be renamed
FunctionEnd

Function VerifyNewRuntime
  SetDetailsPrint both
  DetailPrint "$(VERIFYING)"
  SetDetailsPrint none
  nsExec::ExecToStack '"${NEW_RUNTIME}\python.exe" "${NEW_RUNTIME}\verify_runtime.py" $(LANGUAGE_CODE)'
  Pop $0
  Pop $ErrorDetails
  ${If} $0 != "0"
    Call AbortInstallation
  ${EndIf}
FunctionEnd

Function ActivateNewRuntime
  StrCpy $0 0
  ${Do} ; an earlier directory remains if the user saved files in it
    IntOp $0 $0 + 1
    StrCpy $OldRuntime "${RUNTIME}.old-$0"
  ${LoopWhile} ${FileExists} $OldRuntime
  StrCpy $ErrorDetails "$(FILES_IN_USE)"
  ${If} ${FileExists} "${RUNTIME}"
    !insertmacro RenameDirectory "${RUNTIME}" $OldRuntime
    ${If} ${Errors}
      Call AbortInstallation
    ${EndIf}
  ${EndIf}
  !insertmacro RenameDirectory "${NEW_RUNTIME}" "${RUNTIME}"
  ${If} ${Errors}
    Call AbortInstallation
  ${EndIf}
FunctionEnd

Function InstallAddin
  nsExec::ExecToStack '"${RUNTIME}\python.exe" "${RUNTIME}\install_addin.py" $(LANGUAGE_CODE)'
  Pop $0
  Pop $ErrorDetails
  ${If} $0 != "0"
    !insertmacro RenameDirectory "${RUNTIME}" "${NEW_RUNTIME}"
    Call AbortInstallation
  ${EndIf}
FunctionEnd

; Restores OldRuntime if it has been moved.
Function AbortInstallation
  StrCpy $0 "$(FAILED)"
  ${If} $OldRuntime != ""
  ${AndIf} ${FileExists} $OldRuntime
    !insertmacro RenameDirectory $OldRuntime "${RUNTIME}"
    ${If} ${Errors}
      StrCpy $0 "$(RESTORE_FAILED) $OldRuntime"
    ${EndIf}
  ${EndIf}
  MessageBox MB_ICONSTOP "$0$\n$\n$ErrorDetails" /SD IDOK
  SetErrorLevel ${EXIT_FAILED}
  SetDetailsPrint both
  Abort $0
FunctionEnd

Function RegisterApplication
  WriteUninstaller "$INSTDIR\uninstall.exe"
  FileOpen $0 "$INSTDIR\xl-tsvd.cmd" w
  FileWrite $0 '@"%~dp0xl-tsvd-runtime\python.exe" -m xl_tsvd %*$\r$\n'
  FileClose $0

  CreateDirectory $SMPROGRAMS
  CreateShortcut "$SMPROGRAMS\xl-tsvd.lnk" "${RUNTIME}\pythonw.exe" '${PAGE_ARGUMENTS} --lang $(LANGUAGE_CODE)' \
    "${RUNTIME}\xl-tsvd.ico"
  CreateShortcut "$SMPROGRAMS\xl-tsvd doctor.lnk" "$SYSDIR\cmd.exe" "/k .\xl-tsvd.cmd doctor --lang $(LANGUAGE_CODE)"

  WriteRegStr HKCU "${PROG_ID_KEY}\Application" ApplicationName "xl-tsvd"
  WriteRegStr HKCU "${PROG_ID_KEY}\Application" ApplicationIcon "${RUNTIME}\xl-tsvd.ico"
  WriteRegStr HKCU "${PROG_ID_KEY}\shell\open" FriendlyAppName "xl-tsvd"
  WriteRegStr HKCU "${PROG_ID_KEY}\shell\open\command" "" \
    '"${RUNTIME}\pythonw.exe" ${PAGE_ARGUMENTS} --lang $(LANGUAGE_CODE) "%1"'
  !insertmacro ForEachExtension RegisterExtension
  !insertmacro NotifyAssociationsChanged

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "xl-tsvd"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${RUNTIME}\xl-tsvd.ico"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize ${SIZE_KB}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
FunctionEnd

Function OpenPage
  Exec '"${RUNTIME}\pythonw.exe" ${PAGE_ARGUMENTS} --lang $(LANGUAGE_CODE)'
FunctionEnd

Section Uninstall
  Call un.CloseApplications
  SetDetailsPrint none
  nsExec::Exec '"${RUNTIME}\python.exe" "${RUNTIME}\check_addin_owner.py"'
  Pop $0
  ${If} $0 != ${EXIT_FOREIGN_ADDIN}
    Delete "${ADDIN_PATH}"
  ${EndIf}
  Delete "$SMPROGRAMS\xl-tsvd.lnk"
  Delete "$SMPROGRAMS\xl-tsvd doctor.lnk"
  !insertmacro ForEachExtension UnregisterExtension
  DeleteRegKey HKCU "${PROG_ID_KEY}"
  !insertmacro NotifyAssociationsChanged

  Push "${RUNTIME}"
  Call un.DeleteRuntime
  Delete "$INSTDIR\xl-tsvd.cmd"
  Delete "$INSTDIR\uninstall.exe"
  Call un.DeleteNewRuntime
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
