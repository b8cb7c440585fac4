/** `osRelease` is the text of os-release(5), and this machine's if it is left out. */
export function familyOf(osRelease?: string): 'debian' | 'fedora' | 'arch' | undefined;

/** What to run so as to get the programs that these packages hold on Debian. */
export function howToInstall(debianPackages: readonly string[], osRelease?: string): string;
